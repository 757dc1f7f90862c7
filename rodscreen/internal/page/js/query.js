// Returns a selector's matches in this node's tree and in the open shadow roots within it.
function (selector) {
  const matches = [];
  const search = (root) => {
    for (const match of root.querySelectorAll(selector)) matches.push(match);
    for (const element of root.querySelectorAll("*")) {
      if (element.shadowRoot) search(element.shadowRoot);
    }
  };
  search(this.getRootNode());
  return matches.slice(0, 500);
}
