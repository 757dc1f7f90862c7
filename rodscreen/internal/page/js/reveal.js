// Scrolls this element to a position in the viewport, and lets the page react.
async function (block) {
  const element = this instanceof Text ? this.parentElement : this;
  const boxless = getComputedStyle(element).display === "contents" && element.firstElementChild;
  (boxless || element).scrollIntoView({ block, inline: block === "center" ? "nearest" : block, behavior: "instant" });
  await globalThis[Symbol.for("tabstep.watch")]?.frames(2);
  return "";
}
