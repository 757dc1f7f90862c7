// Runs first in every document and worker. Chromium sends each console message
// whole, in line with the answers to tabstep's calls, so a page that floods its
// console would stall the run. Past a second's allowance, messages are cut short,
// and then dropped.
(() => {
  const key = Symbol.for("tabstep.console");
  if (globalThis[key]) return;
  Object.defineProperty(globalThis, key, { value: true });

  const CHARACTERS_A_SECOND = 1 << 20;
  const MESSAGES_A_SECOND = 500;
  const ALWAYS_WHOLE = 2000;
  const CUT_LENGTH = 200;
  const CUT_VALUES = 8;

  const now = performance.now.bind(performance);
  const { warn, error } = console;
  let secondStarted = Number.NEGATIVE_INFINITY;
  let characters = 0;
  // Errors are counted apart, so that a flood of other messages hides none.
  let counts = { error: 0, other: 0 };

  // Of other values Chromium sends only a short preview.
  function textOf(value) {
    try {
      if (value instanceof Error) return String(value.stack);
    } catch {} // a revoked proxy, or a getter that throws
    return typeof value === "string" ? value : "";
  }

  // Returns "whole", "cut" or "dropped".
  function admit(kind, values) {
    if (now() - secondStarted >= 1000) [secondStarted, characters, counts] = [now(), 0, { error: 0, other: 0 }];
    if (++counts[kind] === MESSAGES_A_SECOND + 1) warn("tabstep: the page floods its console, so messages are left out");
    if (counts[kind] > MESSAGES_A_SECOND) return "dropped";
    const size = values.reduce((sum, value) => sum + textOf(value).length + 1, 0);
    if (characters + size <= CHARACTERS_A_SECOND) {
      characters += size;
      return "whole";
    }
    return size <= ALWAYS_WHOLE ? "whole" : "cut";
  }

  function cut(value) {
    const text = textOf(value);
    return text.length > CUT_LENGTH ? `${text.slice(0, CUT_LENGTH)}…` : value;
  }

  for (const name of ["log", "info", "debug", "warn", "error", "trace", "dir", "dirxml", "table", "group", "groupCollapsed", "assert"]) {
    console[name] = new Proxy(console[name], {
      apply(native, self, values) {
        if (name === "assert" && values[0]) return;
        const verdict = admit(name === "error" ? "error" : "other", values);
        if (verdict !== "dropped") Reflect.apply(native, self, verdict === "cut" ? values.slice(0, CUT_VALUES).map(cut) : values);
      },
    });
  }

  // An uncaught error is reported unless its event is cancelled.
  for (const type of ["error", "unhandledrejection"]) {
    globalThis.addEventListener(type, (event) => {
      const thrown = event.error ?? event.reason;
      const verdict = admit("error", [thrown]);
      if (verdict !== "whole") event.preventDefault();
      if (verdict === "cut") error("Uncaught", cut(thrown));
    });
  }
})();
