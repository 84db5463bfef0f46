// Filters and sorts the segments. Laying rows out is what takes time, so more are drawn only as
// the reader scrolls to them, or prints.
const BATCH = 30;
const section = document.getElementById("segments");
const [search, count, scroller, body] = ["input", "output", ".scroll", "tbody"].map((selector) =>
  section.querySelector(selector),
);
const buttons = [...section.querySelectorAll("thead button")];
const headings = [...section.querySelectorAll("thead th")].map((cell) => cell.textContent);

// The first rows come drawn, so the others need not be parsed until the reader asks for them.
let parsed, matches;
const everyRow = () =>
  (parsed ??= JSON.parse(section.querySelector("script").textContent).map(([cells, ranks]) => ({
    cells,
    ranks,
  })));

function drawn({ cells }) {
  const row = document.createElement("tr");
  cells.forEach(([text, under, tone], position) => {
    const cell = row.appendChild(document.createElement(position ? "td" : "th"));
    if (position) cell.dataset.heading = headings[position];
    else cell.scope = "row";
    if (tone) cell.className = tone;
    cell.append(text);
    if (under) cell.appendChild(document.createElement("i")).append(under);
  });
  return row;
}

function drawMore(most = BATCH) {
  const next = (matches ?? everyRow()).slice(body.rows.length, body.rows.length + most);
  next.forEach((row) => body.append(drawn(row)));
}

// Case, and the spaces around a slash, do not matter to the filter.
const plain = (name) => name.toLowerCase().replace(/\s*\/\s*/g, "/").trim();
const nameOf = (row) =>
  (row.name ??= plain([...row.cells[0], ...row.cells.map(([, , tone]) => tone)].join(" ")));

// A label that a chart has shortened finds its segment too, so "…" stands for any text.
function matching(query) {
  const rows = everyRow();
  if (!query) return rows;
  const containing = (pieces) => rows.filter((row) => pieces.every((x) => nameOf(row).includes(x)));
  const asTyped = containing(query.split("…"));
  return asTyped.length ? asTyped : containing(query.split(/[\s/…]+/));
}

function refresh() {
  matches = matching(plain(search.value));
  const found = matches.length < everyRow().length ? `${matches.length.toLocaleString("en")} of ` : "";
  count.value = found + count.dataset.all;
  body.replaceChildren();
  drawMore();
  scroller.scrollTop = 0;
}

function sortBy(button, column) {
  const direction = button.dataset.sort === "ascending" ? -1 : 1;
  for (const other of buttons) {
    delete other.dataset.sort;
    other.closest("th").ariaSort = null;
  }
  button.dataset.sort = button.closest("th").ariaSort = direction > 0 ? "ascending" : "descending";
  const rows = everyRow();
  // Undefined values go last in either direction.
  const place = ({ ranks }) => (ranks[column] === null ? rows.length + 1 : direction * ranks[column]);
  rows.sort((a, b) => place(a) - place(b));
  refresh();
}

buttons.forEach((button, column) => button.addEventListener("click", () => sortBy(button, column)));
search.addEventListener("input", refresh);
scroller.addEventListener("scroll", () => {
  if (scroller.scrollTop + 2 * scroller.clientHeight > scroller.scrollHeight) drawMore();
});
addEventListener("beforeprint", () => drawMore(Infinity));
addEventListener("afterprint", refresh);
count.value = count.dataset.all;
