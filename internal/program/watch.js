// Tells whether a script of the program's own changed the page. It is called
// with "begin" just before that script, and with "read" and "end" after it.
function _watch(key, phase) {
	const slot = Symbol.for(key);
	const state = () => {
		const stored = (name) => {
			try {
				return { ...globalThis[name] };
			} catch {
				return null;
			}
		};
		const fields = [...document.querySelectorAll("input,textarea,select")];
		return JSON.stringify([
			location.href,
			scrollX,
			scrollY,
			fields.map((field) => [field.value, field.checked]),
			stored("localStorage"),
			stored("sessionStorage"),
			location.origin === "null" ? "" : document.cookie,
		]);
	};
	if (phase === "begin") {
		const watch = { before: state(), stop: new AbortController() };
		const touch = () => {
			watch.touched = true;
		};
		watch.observer = new MutationObserver(touch);
		watch.observer.observe(document, {
			subtree: true,
			childList: true,
			attributes: true,
			characterData: true,
		});
		const options = { capture: true, signal: watch.stop.signal };
		for (const type of ["click", "submit", "input", "change"]) {
			addEventListener(type, touch, options);
		}
		globalThis.navigation?.addEventListener("navigate", touch, options);
		Object.defineProperty(globalThis, slot, {
			value: watch,
			configurable: true,
		});
		return false;
	}
	const watch = globalThis[slot];
	// A document that was never watched has replaced the one that was.
	if (!watch) return true;
	watch.touched ||= watch.observer.takeRecords().length > 0;
	if (phase === "end") {
		watch.observer.disconnect();
		watch.stop.abort();
		delete globalThis[slot];
	}
	return watch.touched || watch.before !== state();
}
