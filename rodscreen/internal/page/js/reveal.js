// Scrolls this element to a position in the viewport, and lets the page react.
async function (block) {
  const boxless = getComputedStyle(this).display === "contents" && this.firstElementChild;
  (boxless || this).scrollIntoView({ block, inline: block === "center" ? "nearest" : block, behavior: "instant" });
  await globalThis[Symbol.for("tabstep.watch")]?.frames(2);
  return "";
}
