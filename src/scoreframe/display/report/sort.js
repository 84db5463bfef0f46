const table = document.getElementById("segments");
const headings = [...table.tHead.rows[0].cells];
const alphabet = new Intl.Collator(undefined, { numeric: true });

function sortBy(heading) {
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  headings.forEach((other) => other.removeAttribute("aria-sort"));
  heading.ariaSort = direction > 0 ? "ascending" : "descending";

  const isNumber = heading.classList.contains("number");
  const entries = [...table.tBodies[0].rows].map((row) => {
    const text = row.cells[heading.cellIndex].firstChild.textContent;
    return { row, value: isNumber ? parseFloat(text.replaceAll(",", "")) : text };
  });
  entries.sort(({ value: a }, { value: b }) => {
    if (!isNumber) return direction * alphabet.compare(a, b);
    // Undefined values go last in either direction.
    return isNaN(a) || isNaN(b) ? isNaN(a) - isNaN(b) : direction * (a - b);
  });

  // Emptying the body first is many times faster than moving rows within it.
  table.tBodies[0].replaceChildren();
  entries.forEach(({ row }) => table.tBodies[0].append(row));
}

headings.forEach((heading) => heading.addEventListener("click", () => sortBy(heading)));
