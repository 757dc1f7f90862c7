// Returns the element at a point of this document's viewport, through open shadow roots.
// biome-ignore lint/correctness/noUnusedVariables: DevTools calls it on the document
function elementAt(pageX, pageY) {
  const [x, y] = [pageX - scrollX, pageY - scrollY];
  let element = this.elementFromPoint(x, y);
  for (let inner = element; inner; ) {
    element = inner;
    inner = element.shadowRoot?.elementFromPoint(x, y);
    if (inner === element) break;
  }
  return element;
}
