// Scrolls this document, and says whether it moved.
function (left, top) {
  const view = this.defaultView;
  const [x, y] = [view.scrollX, view.scrollY];
  view.scrollBy({ left, top, behavior: "instant" });
  return x === view.scrollX && y === view.scrollY ? "" : "moved";
}
