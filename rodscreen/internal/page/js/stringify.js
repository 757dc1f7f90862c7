// Writes this object as text.
function () {
  if (this instanceof Element) return this.outerHTML;
  if (this instanceof Error || this instanceof RegExp || typeof this === "function") return String(this);
  return JSON.stringify(this, (_, value) => {
    if (value instanceof Element) return value.cloneNode().outerHTML;
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Set || value instanceof NodeList || value instanceof HTMLCollection) return [...value];
    return typeof value === "bigint" ? String(value) : value;
  });
}
