// Follows this field while text is typed into it, and reads it back. Later calls
// find the methods under Symbol.for("tabstep.typing").
// biome-ignore lint/correctness/noUnusedVariables: DevTools calls it on the field
async function startTyping(replaces, isEditor) {
  const key = Symbol.for("tabstep.typing");
  const watch = globalThis[Symbol.for("tabstep.watch")];
  const root = this.getRootNode();
  const field = this;
  // The inputs that have taken keys: one, or the boxes of a split code.
  const boxes = [field];
  let strokes = 0;
  let hadText = false;
  let emptied = false;

  const isInput = (element) => element?.localName === "input";

  function nearbyInputs(input) {
    let group = input;
    for (let level = 0; level < 3 && group.parentElement; level++) group = group.parentElement;
    return [...group.querySelectorAll("input")].filter((other) => other.type !== "hidden");
  }

  // Pages replace a field as they draw it again, or hand its text to another.
  const succeeds = (last, input) => !last.isConnected || !last.checkVisibility() || (input.value.length > 0 && input.value === last.value && last.maxLength !== 1 && input.offsetWidth > 100);
  const continues = (last, input) => last.value.length > 0 && last.value.length <= 6 && nearbyInputs(last).includes(input);

  // Says whether the next key would still go to this field, or to one that carries on for it.
  function hasFocus() {
    const [last, active] = [boxes.at(-1), root.activeElement];
    if (isEditor) return field.isConnected;
    return boxes.includes(active) || (isInput(active) && isInput(last) && (succeeds(last, active) || continues(last, active)));
  }

  function beforeStroke(event) {
    if (isEditor || !event.isTrusted) return;
    const [last, active] = [boxes.at(-1), root.activeElement];
    if (!boxes.includes(active) && hasFocus()) {
      if (succeeds(last, active)) boxes.pop();
      else if (replaces) active.select();
      boxes.push(active);
    }
    // Until a first key has gone in, the field holds its old text.
    if (strokes > 0) noteText();
  }
  const afterStroke = () => strokes++;

  function noteText() {
    const text = boxes.map(typedPart).join("");
    emptied ||= hadText && text === "";
    hadText = text !== "";
    return text;
  }

  // Leaves out a completion that the page has added and selected.
  function typedPart({ value, selectionStart, selectionEnd }) {
    return selectionStart > 0 && selectionEnd === value.length ? value.slice(0, selectionStart) : value;
  }

  // innerText would double the breaks between paragraphs.
  function editorText() {
    let text = "";
    let lineIsOpen = false;
    const endLine = () => {
      if (lineIsOpen) text += "\n";
      lineIsOpen = false;
    };
    const write = (node) => {
      if (node.nodeType === Node.TEXT_NODE) {
        const keepsBreaks = getComputedStyle(node.parentElement).whiteSpace.match(/^(pre|break)/);
        if (!keepsBreaks && !lineIsOpen && /^[ \t\n]*$/.test(node.data)) return;
        text += keepsBreaks ? node.data : node.data.replace(/[ \t\n]+/g, " ");
        if (node.data !== "") lineIsOpen = !text.endsWith("\n");
      } else if (node.localName === "br") {
        text += "\n";
        lineIsOpen = false;
      } else if (node.nodeType === Node.ELEMENT_NODE && node.getAttribute("aria-hidden") !== "true") {
        const { display } = getComputedStyle(node);
        const isBlock = !display.startsWith("inline") && display !== "contents";
        if (display === "none") return;
        if (isBlock) endLine();
        node.childNodes.forEach(write);
        if (isBlock) endLine();
      }
    };
    field.childNodes.forEach(write);
    return text;
  }

  // Moves on from a full one-character box, if the page does not.
  async function leaveFullBox() {
    const box = root.activeElement;
    if (!isInput(box) || box !== boxes.at(-1) || box.maxLength !== 1 || box.value === "") return;
    const row = nearbyInputs(box).filter((other) => other.maxLength === 1);
    if (row.length < 3) return;
    await watch?.reactions(500);
    if (root.activeElement === box) row[row.indexOf(box) + 1]?.focus();
  }

  // Gives the focused element a clipboard event, with data of our own: the system's clipboard is left alone.
  function clipboardEvent(type, text) {
    const clipboardData = new DataTransfer();
    if (text) clipboardData.setData("text/plain", text);
    const event = new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true });
    let bubbled = false;
    const note = () => {
      bubbled = true;
    };
    addEventListener(type, note);
    (root.activeElement ?? field).dispatchEvent(event);
    removeEventListener(type, note);
    return { prevented: event.defaultPrevented, stopped: !bubbled, text: clipboardData.getData("text/plain") };
  }

  const listeners = { keydown: beforeStroke, beforeinput: beforeStroke, input: afterStroke };
  const typing = {
    // Waits for timers of up to longestTimer ms that the last key set.
    async afterKey(longestTimer) {
      const reacted = Boolean(await watch?.reactions(longestTimer));
      await leaveFullBox();
      return { reacted, hasFocus: hasFocus() };
    },
    async paste(text) {
      // An editor learns of a new selection from an event that comes with the next frame.
      await watch?.frames(1);
      const { prevented, stopped } = clipboardEvent("paste", text);
      await watch?.reactions(50);
      return { prevented, stopped };
    },
    // Returns the editor's selection, as it would copy it.
    async copy() {
      await watch?.frames(1);
      return clipboardEvent("copy").text || (field.value ?? "");
    },
    async read(longestTimer) {
      await watch?.reactions(longestTimer);
      if (isEditor) await watch?.frames(1);
      const gone = !boxes.at(-1).isConnected;
      if (isEditor) return { gone, text: field.isContentEditable ? editorText() : "", boxes: 1 };
      return { gone, text: noteText(), boxes: boxes.length, emptied };
    },
    end() {
      for (const [type, listener] of Object.entries(listeners)) removeEventListener(type, listener, true);
      delete globalThis[key];
    },
  };
  globalThis[key]?.end();
  Object.defineProperty(globalThis, key, { value: typing, configurable: true });
  for (const [type, listener] of Object.entries(listeners)) addEventListener(type, listener, true);

  // A mask places the caret a moment after the focus arrives.
  if (replaces && (await watch?.reactions(50)) && !isEditor && root.activeElement === field) field.select();
  const value = isEditor ? "" : field.value;
  return {
    text: field.isContentEditable ? editorText() : value,
    beforeCaret: value.slice(0, field.selectionStart ?? value.length),
    afterCaret: value.slice(field.selectionEnd ?? value.length),
    monospace: isEditor && /mono|courier|consolas|menlo/i.test(getComputedStyle(field).fontFamily),
  };
}
