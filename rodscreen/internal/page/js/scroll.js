// Scrolls this document or pane, and lets the page react.
// biome-ignore lint/correctness/noUnusedVariables: DevTools calls it on the document or pane
async function scrollAndReact(left, top) {
  (this.defaultView ?? this).scrollBy({ left, top, behavior: "instant" });
  await globalThis[Symbol.for("tabstep.watch")]?.frames(1);
  return "";
}
