// Moves the figures and the marks to a stop. Nothing is computed here: each stop carries its text.
const stops = JSON.parse(document.getElementById("stops").textContent);
const form = document.getElementById("threshold");
const [menu, slider] = form.elements;
const cells = document.querySelectorAll("#decisions td");
const points = document.querySelectorAll("#decisions .stops_marks path");
const reported = menu.selectedIndex;

function moveTo(index) {
  const stop = stops[index];
  menu.selectedIndex = slider.value = index;
  slider.ariaValueText = stop.name;
  cells.forEach((cell, position) => (cell.firstChild.data = stop.texts[position]));
  for (const point of points) {
    point.classList.toggle("chosen", stop.points.includes(point.getAttribute("aria-label")));
  }
}

menu.addEventListener("input", () => moveTo(menu.selectedIndex));
slider.addEventListener("input", () => moveTo(slider.valueAsNumber));
form.addEventListener("reset", (event) => {
  event.preventDefault();
  moveTo(reported);
});
moveTo(reported);
