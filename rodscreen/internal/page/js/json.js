// Returns this object as a JSON text. What JSON has no form for becomes a string.
// biome-ignore lint/correctness/noUnusedVariables: DevTools calls the function
function toJSON() {
  const ancestors = [];
  const plain = (value) => {
    if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
    if (["bigint", "symbol", "function"].includes(typeof value)) return String(value);
    if (typeof value !== "object" || value === null) return value ?? null;
    if (value instanceof Error || value instanceof RegExp || value instanceof Window) return String(value);
    if (value instanceof Node) return value.outerHTML ?? value.documentElement?.outerHTML ?? value.textContent;
    if (ancestors.includes(value)) return "[circular]";
    if (ancestors.length === 20) return "[nested too deeply]";
    ancestors.push(value);
    let result;
    if (typeof value.toJSON === "function") result = plain(value.toJSON());
    else if (Symbol.iterator in value && !(value instanceof Map)) result = Array.from(value, plain);
    else {
      const entries = value instanceof Map ? [...value] : Object.entries(value);
      result = Object.fromEntries(entries.map(([key, inner]) => [String(key), plain(inner)]));
    }
    ancestors.pop();
    return result;
  };
  return JSON.stringify(plain(this));
}
