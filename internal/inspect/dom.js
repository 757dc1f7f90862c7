// The page's markup, with its open shadow roots.
(() => {
  const rootsIn = (parent) =>
    [...parent.querySelectorAll("*")].flatMap(({ shadowRoot }) =>
      shadowRoot ? [shadowRoot, ...rootsIn(shadowRoot)] : [],
    );
  const top = document.documentElement;
  const inner = top.getHTML?.({ shadowRoots: rootsIn(top) }) ?? top.innerHTML;
  const shell = top.cloneNode().outerHTML;
  const end = shell.lastIndexOf("</");
  const doctype = document.doctype ? `<!DOCTYPE ${document.doctype.name}>\n` : "";
  return doctype + shell.slice(0, end) + inner + shell.slice(end);
})();
