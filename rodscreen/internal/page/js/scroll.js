// Scrolls this document or pane, and lets the page react.
async function (left, top) {
  (this.defaultView ?? this).scrollBy({ left, top, behavior: "instant" });
  await globalThis[Symbol.for("tabstep.watch")]?.frames(1);
  return "";
}
