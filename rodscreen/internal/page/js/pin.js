// Makes partial snapshots include some nodes, wherever they are: the matches of
// a selector, those that mention a text, or else this node. It says whether the
// last snapshot lacked any of them, or whether they are too many.
// biome-ignore lint/correctness/noUnusedVariables: DevTools calls it on a node
function pin(selector, text, keepsOthers) {
  const MOST = 30;
  const watch = globalThis[Symbol.for("tabstep.watch")];
  const roots = [document, ...watch.shadowRoots()];
  const queryAll = (css) => roots.flatMap((root) => [...root.querySelectorAll(css)]);

  function mentions() {
    const words = text.split(" ").map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
    const pattern = new RegExp(`(?<![a-z0-9])${words.join("\\s+")}(?![a-z0-9])`, "iu");
    const attributes = ["aria-label", "title", "placeholder", "value", "alt"];
    const found = queryAll(attributes.map((name) => `[${name}*="${CSS.escape(text)}" i]`).join(","))
      .filter((element) => attributes.some((name) => pattern.test(element.getAttribute(name) ?? "")));
    for (const root of roots) {
      const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
      for (let node = walker.nextNode(); node && found.length <= MOST; node = walker.nextNode()) {
        const parent = pattern.test(node.data) && node.parentElement;
        if (parent) found.push(parent.closest("label")?.control ?? parent);
      }
    }
    return found;
  }

  let nodes = [this];
  try {
    if (selector) nodes = queryAll(selector);
    else if (text) nodes = mentions();
  } catch {
    nodes = []; // the query itself reports a selector that is not valid
  }
  if (nodes.length > MOST) return "many";
  watch.reading.pinned = keepsOthers ? [...watch.reading.pinned.slice(-2 * MOST), ...nodes] : nodes;
  return nodes.every((node) => watch.reading.included.has(node)) ? "included" : "missing";
}
