// Returns a selector's matches in this node's tree and in the open shadow roots within it.
// In a large document it searches only the roots that it has seen made, not every element for one.
function (selector, isLarge) {
  const matches = [];
  const search = (root) => {
    for (const match of root.querySelectorAll(selector)) matches.push(match);
    for (const element of root.querySelectorAll("*")) {
      if (element.shadowRoot) search(element.shadowRoot);
    }
  };
  if (!isLarge) search(this.getRootNode());
  else for (const root of [this, ...globalThis[Symbol.for("tabstep.watch")].shadowRoots()]) matches.push(...[...root.querySelectorAll(selector)].slice(0, 500));
  return matches.slice(0, 500);
}
