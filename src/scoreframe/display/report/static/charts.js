// Says the values of the point nearest the pointer, or of the one that the arrow keys reach.
const tip = document.getElementById("tip");
let pointed;

function centre(point) {
  const { left, top, width, height } = point.getBoundingClientRect();
  return { x: left + width / 2, y: top + height / 2 };
}

function pointAt(point) {
  pointed?.classList.remove("pointed");
  pointed = point;
  tip.textContent = point?.getAttribute("aria-label") ?? "";
  if (!point) return;
  point.classList.add("pointed");
  const { x, y } = centre(point);
  const farthest = document.documentElement.clientWidth - tip.offsetWidth - 4;
  tip.style.left = `${scrollX + Math.max(4, Math.min(x - tip.offsetWidth / 2, farthest))}px`;
  tip.style.top = `${scrollY + y - tip.offsetHeight - 12}px`;
}

for (const figure of document.querySelectorAll("figure")) {
  const points = [...figure.querySelectorAll("path[aria-label]")];
  // Where each segment has a row, its label is as good a place to point as its dot.
  const isBySegment = figure.classList.contains("by-segment");

  const pointNear = ({ clientX, clientY }) => {
    const distances = points
      .map(centre)
      .map(({ x, y }) => Math.hypot(isBySegment ? 0 : x - clientX, y - clientY));
    pointAt(points[distances.indexOf(Math.min(...distances))]);
  };
  figure.addEventListener("pointermove", pointNear);
  figure.addEventListener("pointerdown", pointNear);
  figure.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || pointAt());
  figure.addEventListener("blur", () => figure.contains(pointed ?? null) && pointAt());
  figure.addEventListener("focus", () => {
    if (!points.includes(pointed)) pointAt(figure.querySelector(".chosen") ?? points[0]);
  });
  figure.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") pointAt();
    if (!step) return;
    event.preventDefault();
    pointAt(points.at((points.indexOf(pointed) + step) % points.length));
  });
}
