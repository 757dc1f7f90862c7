// Runs in an isolated world of every document, and reports what a person does in the window.
// Clicks, choices and keys that act are held back, and tabstep gives them to the page as steps.
// Typing and scrolling reach the page at once, and are reported when they end.
globalThis.person ??= (() => {
  const doubleClickWait = 200; // milliseconds
  const dragDistance = 6; // pixels
  const elements = new Map();
  let count = 0;
  let passing = false;

  const targetOf = (event) => event.composedPath()[0];
  const untyped = ["button", "checkbox", "color", "file", "image", "radio", "range", "reset", "submit"];
  const isInput = (element) => element.localName === "input" && !untyped.includes(element.type);
  const isMultiline = (element) => element.localName === "textarea" || element.isContentEditable;
  const takesText = (element) => isInput(element) || isMultiline(element);

  function selectorOf(element) {
    if (element.id) return `#${CSS.escape(element.id)}`;
    const name = element.getAttribute("name");
    return name ? `${element.localName}[name="${CSS.escape(name)}"]` : "";
  }

  function send(details, element) {
    if (element) {
      elements.set(++count, element);
      const label = element.getAttribute("aria-label") ?? element.labels?.[0]?.textContent.trim() ?? "";
      Object.assign(details, { hasElement: true, element: count, selector: selectorOf(element), label });
    }
    globalThis.tabstepPerson(JSON.stringify({ inTopFrame: globalThis === top, ...details }));
  }

  // unsent is the input that has begun and may go on: {kind, element, began, report}.
  let unsent = null;
  let timer = 0;
  function flush() {
    clearTimeout(timer);
    const input = unsent;
    unsent = null;
    input?.report(performance.now() - input.began);
  }
  function hold(kind, element, wait, report) {
    const same = unsent?.kind === kind && unsent.element === element;
    if (!same) flush();
    unsent = { kind, element, began: same ? unsent.began : performance.now(), report };
    clearTimeout(timer);
    timer = setTimeout(flush, wait);
  }

  const listen = (type, handle) => addEventListener(type, (event) => event.isTrusted && !passing && handle(event), { capture: true, passive: false });
  function swallow(event) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  // pressed is the button press that is being held back.
  let pressed = null;
  let heldBack = false;
  const onScrollbar = (event, element) =>
    element === document.documentElement
      ? event.clientX >= element.clientWidth
      : element.scrollHeight > element.clientHeight && element.clientWidth > 0 && event.offsetX > element.clientWidth;

  listen("pointerdown", (event) => {
    const element = targetOf(event);
    pressed = null;
    heldBack = false;
    if (event.button !== 0 || element.closest("select")) return;
    if (onScrollbar(event, element)) return noteScroll();
    if (takesText(element)) {
      // It reaches the page, so that typing can follow at once. It is a step only if none does.
      if (unsent?.element !== element) hold("focus", element, 1500, (ago) => send({ kind: "click", ago }, element));
      return;
    }
    if (unsent?.kind !== "click") flush();
    pressed = { element, x: Math.round(event.clientX), y: Math.round(event.clientY) };
    heldBack = true;
    event.stopImmediatePropagation(); // mousedown must still come, to be cancelled
  });
  listen("pointerup", (event) => {
    if (!pressed) return;
    swallow(event);
    const { element, x, y } = pressed;
    pressed = null;
    const [toX, toY] = [Math.round(event.clientX), Math.round(event.clientY)];
    const modifiers = ["ctrl", "shift", "alt", "meta"].filter((key) => event[`${key}Key`]).join("+");
    const place = { atPoint: true, x, y, byPoint: element.matches("canvas, video, input[type=range], html, body") };
    if (Math.hypot(toX - x, toY - y) > dragDistance) {
      flush();
      send({ kind: "left_click_drag", ...place, toX, toY }, element);
    } else if (unsent?.kind === "click" && unsent.element === element) {
      unsent = null;
      send({ kind: "double_click", modifiers, ...place }, element);
    } else {
      hold("click", element, doubleClickWait, () => send({ kind: "click", modifiers, ...place }, element));
    }
  });
  for (const type of ["mousedown", "mouseup", "click", "dblclick", "dragstart"]) {
    listen(type, (event) => heldBack && swallow(event));
  }

  const heldKeys = new Set();
  function acts({ key, isComposing }, element) {
    if (isComposing || element.localName === "select") return false;
    if (key === "Enter") return !isMultiline(element);
    if (key === " ") return element.matches("button, summary, input, [role]") && !takesText(element);
    return key === "Escape" || ((key === "ArrowDown" || key === "ArrowUp") && element.matches("[role=combobox], [aria-autocomplete]"));
  }
  listen("keydown", (event) => {
    const element = targetOf(event);
    heldBack = false;
    if (["PageDown", "PageUp", "Home", "End", " ", "ArrowDown", "ArrowUp"].includes(event.key) && element === document.body) noteScroll();
    if (!acts(event, element)) return;
    swallow(event);
    if (event.repeat) return;
    heldKeys.add(event.key);
    flush();
    const chord = [...["ctrl", "shift", "alt", "meta"].filter((key) => event[`${key}Key`]), event.key === " " ? "Space" : event.key];
    send({ kind: "press", value: chord.join("+") }, element === document.body ? null : element);
  });
  listen("keyup", (event) => heldKeys.delete(event.key) && swallow(event));

  // A drop-down's choice is undone and made again as a step, since it may leave the page.
  const chosen = new WeakMap();
  const noteChoice = (element) => element.localName === "select" && chosen.set(element, [...element.selectedOptions]);
  listen("focusin", (event) => noteChoice(targetOf(event)));
  listen("mousedown", (event) => noteChoice(targetOf(event).closest("select") ?? targetOf(event)));
  listen("change", (event) => {
    const element = targetOf(event);
    if (!chosen.has(element)) return;
    swallow(event);
    const value = Array.from(element.selectedOptions, (option) => option.label).join(", ");
    for (const option of element.options) option.selected = chosen.get(element).includes(option);
    flush();
    send({ kind: "select", value }, element);
  });

  const passwords = new WeakSet(); // "Show password" changes a field's type
  listen("input", (event) => {
    const element = targetOf(event);
    if (chosen.has(element)) return swallow(event);
    if (!takesText(element)) return;
    if (unsent?.kind === "focus" && unsent.element === element) unsent = null;
    if (element.type === "password") passwords.add(element);
    const password = passwords.has(element);
    // biome-ignore lint/performance/useDomNodeTextContent: An editor's line breaks are in its rendered text alone.
    const value = element.isContentEditable ? element.innerText : element.value;
    // A pause ends the step. In a password that would make a secret of its first half, so it must be long.
    hold("type", element, password ? 10000 : 2000, (ago) => send({ kind: "type", value, password, ago }, element));
  });
  listen("focusout", (event) => unsent?.kind === "type" && unsent.element === targetOf(event) && flush());

  let scrolledFrom = 0;
  function noteScroll() {
    if (globalThis !== top) return;
    if (unsent?.kind !== "scroll") scrolledFrom = restingScroll;
    hold("scroll", null, 700, (ago) => {
      const distance = Math.round(scrollY - scrolledFrom);
      restingScroll = scrollY;
      if (distance !== 0) send({ kind: "scroll", direction: distance > 0 ? "down" : "up", value: String(Math.abs(distance)), ago });
    });
  }
  // The page has often moved by the time that a wheel event comes, so its place is kept from before.
  let restingScroll = scrollY;
  addEventListener("scrollend", () => {
    if (unsent?.kind !== "scroll") restingScroll = scrollY;
  });
  listen("wheel", noteScroll);
  listen("scroll", () => unsent?.kind === "scroll" && noteScroll());
  listen("beforeunload", () => unsent?.kind !== "click" && flush());

  return {
    // passInput lets input through unreported, while tabstep gives it.
    passInput(on) {
      passing = on;
      if (!on && document.activeElement) noteChoice(document.activeElement);
    },
    take(number) {
      const element = elements.get(number);
      elements.delete(number);
      return element;
    },
  };
})();
