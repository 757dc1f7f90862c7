// Says what a partial snapshot cannot about this element: how many others look
// like it, how many of those come first, and whether a selector matches it alone.
// biome-ignore lint/correctness/noUnusedVariables: DevTools calls it on the element
function rank(selector) {
  const label = (element) => element.getAttribute("aria-label") ?? element.textContent.trim();
  const own = label(this);
  const like = Array.prototype.filter.call(this.getRootNode().querySelectorAll(this.localName), (other) => other.type === this.type && label(other) === own);
  return {
    nth: like.indexOf(this),
    others: this.labels?.length > 0 ? 0 : like.length - 1,
    selectorIsUnique: selector !== "" && this.getRootNode().querySelectorAll(selector).length === 1,
  };
}
