// Takes a partial snapshot of a large document: what lies within half a screen of the
// viewport, and the nodes that are pinned, focused or have just changed. It
// returns JSON in the format of DOMSnapshot.captureSnapshot, and the nodes in the
// same order. It returns null where only the browser's own snapshot would be right.
// biome-ignore lint/correctness/noUnusedVariables: DevTools calls it
function snapshotNearViewport(styleNames, scale, hasFrames, listenersOf) {
  const CROWDED = 40; // children, past which those far away are left out
  const HEAVY = 150; // descendants, past which an element far away is left empty
  const MOST_NODES = 12000;
  const watch = globalThis[Symbol.for("tabstep.watch")];
  const roots = [document, ...watch.shadowRoots()];
  if (roots.some((root) => root.mode === "closed")) return null;
  const queryAll = (css) => roots.flatMap((root) => [...root.querySelectorAll(css)]);
  const parentOf = (node) => node.assignedSlot ?? (node.parentNode instanceof ShadowRoot ? node.parentNode.host : node.parentNode);
  const fieldsAndLabels = queryAll("input, textarea, select, [contenteditable], label[for]");

  // Choosing the nodes.

  const wanted = new Map(); // a node -> those of its children that lead to a wanted node
  function want(node) {
    for (let child = node, parent = node && parentOf(node); parent; child = parent, parent = parentOf(parent)) {
      wanted.set(parent, (wanted.get(parent) ?? new Set()).add(child));
    }
  }
  const changed = new Set();
  for (const node of watch.changedNodes()) {
    want(node);
    for (let at = node; at; at = parentOf(at)) changed.add(at);
  }
  [...watch.reading.pinned, ...roots.map((root) => root.activeElement)].forEach(want);
  // What is fixed to the screen may belong to an element far away.
  for (const across of [0.03, 0.5, 0.97]) {
    for (const down of [0.03, 0.5, 0.97]) want(document.elementFromPoint(innerWidth * across, innerHeight * down));
  }

  // Returns on which side of the viewport an element lies far away, "near", or "hidden".
  function sideOf(element) {
    if (element.getClientRects().length === 0) return getComputedStyle(element).display === "contents" ? "near" : "hidden";
    const { top, left, height, width } = element.getBoundingClientRect();
    if (top > 1.5 * innerHeight) return "below";
    if (left > 1.5 * innerWidth) return "right";
    if (top + height < -innerHeight / 2 && top + element.scrollHeight < -innerHeight / 2) return "above";
    return left + width < -innerWidth / 2 && left + element.scrollWidth < -innerWidth / 2 ? "left" : "near";
  }

  // Returns the elements worth reading among many, looking only at the ends of each run of them.
  function nearAmong(elements, parent) {
    const RUN = 64;
    const near = [];
    for (let start = 0; start < elements.length; start += RUN) {
      const end = Math.min(start + RUN, elements.length);
      const side = sideOf(elements[start]);
      if (side !== "near" && side !== "hidden" && side === sideOf(elements[end - 1])) continue;
      for (let i = start; i < end; i++) if (sideOf(elements[i]) === "near") near.push(elements[i]);
    }
    const all = [...new Set([...near, ...(wanted.get(parent) ?? [])])].filter((node) => node.nodeType === Node.ELEMENT_NODE);
    return all.sort((a, b) => (a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));
  }

  function textsBefore(node) {
    const texts = [];
    for (let at = node; at && at.nodeType !== Node.ELEMENT_NODE; at = at.previousSibling) texts.unshift(at);
    return texts;
  }

  let chosen; // in document order: {node, parent, pruned}
  function choose(node, parent, leftEmpty) {
    const entry = { node, parent, pruned: leftEmpty };
    const index = chosen.push(entry) - 1;
    if (leftEmpty || chosen.length > MOST_NODES) return;
    const holder = node.shadowRoot ?? node;
    const assigned = node.localName === "slot" ? node.assignedNodes() : [];
    const elements = assigned.length > 0 ? node.assignedElements() : (holder.children ?? []);
    const keepsAll = node.localName === "select" || node.localName === "optgroup";
    let children = assigned.length > 0 ? assigned : holder.childNodes;
    let ends = [];
    if (elements.length > CROWDED && !keepsAll) {
      const near = nearAmong(elements, node);
      // The first and the last stay, empty, to show how far the list reaches.
      const [first, last] = [elements[0], elements[elements.length - 1]];
      ends = [first, last].filter((end) => !near.includes(end));
      children = near.flatMap((element) => [...textsBefore(element.previousSibling), element]);
      children = [...(ends.includes(first) ? [first] : []), ...children, ...(ends.includes(last) ? [last] : textsBefore(last.parentNode.lastChild))];
      entry.pruned = true;
    }
    for (const child of children) {
      if (child.nodeType === Node.TEXT_NODE) chosen.push({ node: child, parent: index });
      if (child.nodeType !== Node.ELEMENT_NODE) continue;
      const heavy = !keepsAll && child.localName !== "select" && !wanted.has(child) && child.firstElementChild && child.getElementsByTagName("*")[HEAVY];
      choose(child, index, ends.includes(child) || Boolean(heavy && sideOf(child) !== "near"));
    }
  }

  // A name may come from a label anywhere in the document.
  const labels = Map.groupBy(fieldsAndLabels.filter((element) => element.localName === "label"), (label) => label.htmlFor);
  for (let pass = 0, complete = false; pass < 2 && !complete; pass++) {
    chosen = [];
    choose(document, -1, false);
    const has = new Set(chosen.filter((entry) => !entry.pruned).map((entry) => entry.node));
    const lacking = [...has].filter((node) => node.nodeType === Node.ELEMENT_NODE).flatMap((element) => [
      ...(labels.get(element.id) ?? []),
      ...(element.getAttribute("aria-labelledby")?.split(/\s+/).map((id) => element.getRootNode().getElementById(id)) ?? []),
    ]).filter((label) => label && !has.has(label));
    lacking.forEach(want);
    complete = lacking.length === 0;
  }
  const showsFrame = ({ node }) => ["iframe", "frame", "object", "embed"].includes(node.localName) && node.offsetWidth > 1 && node.offsetHeight > 1;
  if (chosen.length > MOST_NODES || (hasFrames && chosen.some(showsFrame))) return null;

  // Writing them down.

  const strings = new Map();
  const intern = (text) => strings.get(text) ?? strings.set(text, strings.size).size - 1;
  const sparse = () => ({ index: [], value: [] });
  const nodes = { parentIndex: [], nodeName: [], nodeValue: [], attributes: [] };
  for (const name of ["shadowRootType", "inputValue", "pseudoType", "inputChecked", "optionSelected", "isClickable"]) nodes[name] = sparse();
  const layout = { nodeIndex: [], text: [], styles: [], bounds: [], paintOrders: [] };
  const textBoxes = { layoutIndex: [], start: [], length: [], bounds: [] };
  const partial = { pruned: [], changed: [], ofType: sparse() };
  const [scrolledX, scrolledY] = [scrollX, scrollY];
  const boundsOf = ({ x, y, width, height }) => [x + scrolledX, y + scrolledY, width, height].map((length) => length * scale);

  function addNode(parent, name, value, attributes) {
    nodes.nodeName.push(intern(name));
    nodes.nodeValue.push(intern(value));
    nodes.attributes.push(attributes.map(intern));
    return nodes.parentIndex.push(parent) - 1;
  }
  function mark(property, index, value = 0) {
    property.index.push(index);
    property.value.push(value);
  }
  function addLayout(index, rect, { styles, layer }, text = "") {
    layout.text.push(intern(text));
    layout.styles.push(styles);
    layout.bounds.push(boundsOf(rect));
    layout.paintOrders.push(layer);
    return layout.nodeIndex.push(index) - 1;
  }

  // A layer is a list of [z-index, document order] for each stacking context around it, and for itself.
  const layers = [[]];
  function lookOf(element, style, around, index) {
    const look = { style, styles: styleNames.map((name) => intern(style.getPropertyValue(name))), layer: around.layer, context: around.context };
    const onTop = style.overlay === "auto";
    const stacks = onTop || style.zIndex !== "auto" || /fixed|sticky/.test(style.position) || style.opacity !== "1" || style.transform !== "none";
    if (element !== document.documentElement && (stacks || style.position !== "static")) {
      look.layer = onTop ? [Number.MAX_SAFE_INTEGER, index] : [...around.context, Number.parseInt(style.zIndex, 10) || 0, index];
      look.context = stacks ? look.layer : around.context;
      layers.push(look.layer);
    }
    return look;
  }
  function paintOrder(a, b) {
    const at = a.findIndex((part, i) => part !== b[i]);
    return at < 0 || at >= b.length ? a.length - b.length : a[at] - b[at];
  }

  const range = document.createRange();
  function rectsOf(node, start, end) {
    range.setStart(node, start);
    range.setEnd(node, end);
    return [...range.getClientRects()].filter((rect) => rect.width > 0);
  }

  // The browser ends a text box at each line's end and at each run of collapsed spaces.
  function addTextBoxes(node, layoutIndex, style) {
    const runs = /^(preserve|break-spaces)$/.test(style.whiteSpaceCollapse) ? /[^\n]+/g : /[ \t\n\r]?(?:[^ \t\n\r]+[ \t\n\r]?)+/g;
    const collapsed = (at) => /[ \t\n\r]/.test(node.data[at]) && rectsOf(node, at, at + 1).length === 0;
    for (const run of node.data.matchAll(runs)) {
      const end = run.index + run[0].length;
      for (let start = run.index; start < end; ) {
        if (collapsed(start)) {
          start++;
          continue;
        }
        let [fits, spills] = rectsOf(node, start, end).length > 1 ? [start + 1, end] : [end, end];
        while (spills - fits > 1) {
          const middle = (fits + spills) >> 1;
          if (rectsOf(node, start, middle).length > 1) spills = middle;
          else fits = middle;
        }
        const length = fits - start - (collapsed(fits - 1) ? 1 : 0);
        const [rect] = rectsOf(node, start, start + length);
        if (rect?.top > innerHeight) return;
        if (rect) {
          textBoxes.layoutIndex.push(layoutIndex);
          textBoxes.start.push(start);
          textBoxes.length.push(length);
          textBoxes.bounds.push(boundsOf(rect));
        }
        start = fits;
      }
    }
  }

  function transformed(text, { textTransform }) {
    if (textTransform === "capitalize") return text.replace(/(?<![\p{L}\p{N}'’])\p{L}/gu, (letter) => letter.toUpperCase());
    return textTransform === "uppercase" ? text.toUpperCase() : textTransform === "lowercase" ? text.toLowerCase() : text;
  }

  function addText(node, parent) {
    const index = addNode(parent.index, "#text", node.data, []);
    range.selectNodeContents(node);
    if (!parent.look?.style || node.data.trim() === "" || range.getClientRects().length === 0) return index;
    const rect = range.getBoundingClientRect();
    const layoutIndex = addLayout(index, rect, parent.look, transformed(node.data, parent.look.style));
    if (rect.bottom > 0 && rect.top < innerHeight) addTextBoxes(node, layoutIndex, parent.look.style);
    return index;
  }

  function markerText(item, { display, listStyleType }) {
    if (!display.includes("list-item")) return "";
    if (listStyleType !== "decimal") return { disc: "• ", circle: "◦ ", square: "■ ", "disclosure-closed": "▸ ", "disclosure-open": "▾ " }[listStyleType] ?? "";
    return `${(item.parentElement.start ?? 1) + Array.prototype.indexOf.call(item.parentElement.children, item)}. `;
  }

  function generatedText(element, pseudo) {
    const { content, display } = getComputedStyle(element, pseudo);
    return content.startsWith('"') && display !== "none" ? content.slice(1, content.indexOf('"', 1)) : "";
  }

  // A script cannot measure generated content, so it gets a box at its element's start.
  function addGenerated(entry, pseudo, text, { x, y, height }) {
    if (text === "") return;
    const size = Number.parseFloat(entry.look.style.fontSize);
    const width = 0.5 * size * text.length;
    const rect = { x: pseudo === "::marker" && entry.look.style.listStylePosition === "outside" ? x - width : x, y, width, height: Math.min(height, 1.2 * size) };
    const index = addNode(entry.index, pseudo, "", []);
    mark(nodes.pseudoType, index);
    const layoutIndex = addLayout(index, rect, entry.look, text);
    textBoxes.layoutIndex.push(layoutIndex);
    textBoxes.start.push(0);
    textBoxes.length.push(text.length);
    textBoxes.bounds.push(boundsOf(rect));
  }

  function addElement(entry, parent) {
    const element = entry.node;
    const index = addNode(parent.index, element.localName, "", element.getAttributeNames().flatMap((name) => [name, element.getAttribute(name)]));
    entry.index = index;
    if (element.localName === "input" || element.localName === "textarea") mark(nodes.inputValue, index, intern(element.value));
    if (element.localName === "input" && element.checked) mark(nodes.inputChecked, index);
    if (element.localName === "option" && element.selected) mark(nodes.optionSelected, index);
    if (parent.pruned && wanted.get(parent.node)?.has(element)) {
      let position = 1;
      for (let at = element.previousElementSibling; at; at = at.previousElementSibling) if (at.localName === element.localName) position++;
      mark(partial.ofType, index, position);
    }
    if (!parent.look) return;
    const style = getComputedStyle(element);
    if (style.display === "none") return;
    entry.look = lookOf(element, style, parent.look, index);
    if (element.getClientRects().length === 0) return;
    const rect = element.getBoundingClientRect();
    addLayout(index, rect, entry.look);
    const listeners = listenersOf(element);
    if (listeners.click || listeners.mousedown || listeners.mouseup) mark(nodes.isClickable, index);
    for (const pseudo of ["::before", "::after"]) addGenerated(entry, pseudo, generatedText(element, pseudo), rect);
    addGenerated(entry, "::marker", markerText(element, style), rect);
  }

  for (const entry of chosen) {
    const { node } = entry;
    if (node === document) {
      Object.assign(entry, { index: addNode(-1, "#document", "", []), look: { styles: [], layer: layers[0], context: layers[0] } });
      addLayout(0, { x: -scrolledX, y: -scrolledY, width: innerWidth, height: innerHeight }, entry.look);
    } else if (node.nodeType === Node.TEXT_NODE) entry.index = addText(node, chosen[entry.parent]);
    else addElement(entry, chosen[entry.parent]);
    if (node.getRootNode() !== document) mark(nodes.shadowRootType, entry.index, intern("open"));
    if (entry.pruned) partial.pruned.push(entry.index);
    if (changed.has(node)) partial.changed.push(entry.index);
  }
  const ranks = new Map(layers.sort(paintOrder).map((layer, rank) => [layer, rank]));
  layout.paintOrders = layout.paintOrders.map((layer) => ranks.get(layer));

  // What the whole document holds, as dom.Page.FormValues writes it.

  function formValue(field) {
    const type = field.localName === "input" ? (field.getAttribute("type")?.toLowerCase() || "text") : "";
    const typed = field.localName === "input" || field.localName === "textarea";
    const unsaid = /^(password|checkbox|radio|button|submit|reset|image)$/.test(type) || field.getAttribute("autocomplete")?.includes("-password");
    let content = typed ? field.value.replace("C:\\fakepath\\", "") : "";
    if (field.localName === "select") content = [...field.selectedOptions].map((option) => option.label).join(", ");
    // biome-ignore lint/performance/useDomNodeTextContent: the lines as they are laid out are wanted
    else if (!typed) content = field.innerText.split("\n").map((line) => line.trim().replace(/\s+/g, " ")).filter(Boolean).join("\n");
    return `${field.localName}${type}${Boolean(field.checked)}${typed && field.value !== ""}${unsaid ? "" : content}`;
  }
  const fields = fieldsAndLabels.filter((element) => element.localName !== "label" && (element.matches("input, textarea, select") || element.isContentEditable));
  const isControl = ({ node }) => node.matches?.("a[href], button, input, textarea, select");
  partial.formValues = fields.map(formValue);
  partial.controlsLeftOut = Math.max(0, document.links.length + document.getElementsByTagName("button").length + fields.length - chosen.filter(isControl).length);

  const included = chosen.map((entry) => entry.node);
  watch.reading.included = new WeakSet(chosen.filter((entry) => !entry.pruned || entry.node.childElementCount > CROWDED).map((entry) => entry.node));
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
  const page = {
    documentURL: intern(document.URL), title: intern(document.title), baseURL: intern(document.baseURI), frameId: -1,
    scrollOffsetX: scrolledX * scale, scrollOffsetY: scrolledY * scale, contentWidth: scrollWidth * scale, contentHeight: scrollHeight * scale,
    nodes, layout, textBoxes,
  };
  return [JSON.stringify({ documents: [page], strings: [...strings.keys()], partial }), ...included];
}
