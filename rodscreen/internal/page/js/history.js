// Builds a tab's history for a checkpoint, from a blank document.
({
  // push adds entries of this origin, and returns the keys of the present one and of those.
  push(urls) {
    const keys = [navigation.currentEntry.key];
    for (const url of urls) {
      history.pushState(null, "", url);
      keys.push(navigation.currentEntry.key);
    }
    return keys;
  },

  // enter replaces the present entry with a new document.
  enter(url, referrer, name) {
    window.name = name;
    const withoutFragment = url.split("#")[0];
    // Going to the same address with a fragment would load nothing.
    const usable = URL.parse(referrer)?.origin === origin && (url === withoutFragment || referrer !== withoutFragment);
    history.replaceState(null, "", usable ? referrer : `/?${Math.random()}`);
    if (!referrer) document.head.append(Object.assign(document.createElement("meta"), { name: "referrer", content: "no-referrer" }));
    location.replace(url);
  },

  // guard runs first in every later document. The browser takes pushed entries for
  // one document's, so a move between them would load nothing.
  guard(keys) {
    if (globalThis !== top) return;
    const loaded = navigation.currentEntry?.key;
    const reloadIfMoved = (event) => {
      const key = navigation.currentEntry?.key;
      if (key === loaded || !keys.includes(key)) return;
      event.stopImmediatePropagation();
      location.reload();
    };
    addEventListener("popstate", reloadIfMoved, true);
  },
})
