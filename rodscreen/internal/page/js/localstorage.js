// Returns this window's localStorage, as a storage state lists it.
// biome-ignore lint/correctness/noUnusedVariables: DevTools calls it on the window
function storedItems() {
  return Object.keys(this.localStorage).map((name) => ({ name, value: this.localStorage.getItem(name) }));
}
