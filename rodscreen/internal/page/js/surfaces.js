// Runs in every document that tabstep drives. It notes what a page asks of the
// browser itself, which no picture of the page shows, and stands in for the
// windows that nobody could answer.
(() => {
  const key = Symbol.for("tabstep.surfaces");
  if (globalThis[key]) return;
  const LONGEST_TEXT = 2000;

  let noted = {};
  let invalid = [];
  let selectedBefore = "";

  const note = (kind, name) => {
    noted[kind] = [...new Set(noted[kind]).add(name)];
  };
  // Keeps the step from ending before the browser has answered.
  const awaited = (promise) => globalThis[Symbol.for("tabstep.watch")]?.waitFor(promise);

  function replace(owner, name, apply) {
    if (typeof owner?.[name] === "function") owner[name] = new Proxy(owner[name], { apply });
  }

  function focused() {
    let element = document.activeElement;
    while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
    return element;
  }

  function selection() {
    const field = focused();
    if (typeof field?.selectionStart !== "number") return String(getSelection() ?? "").trim();
    return field.type === "password" ? "" : field.value.slice(field.selectionStart, field.selectionEnd);
  }

  function noteCopy(text) {
    if (text) noted.copied = String(text).slice(0, LONGEST_TEXT);
  }
  for (const type of ["copy", "cut"]) {
    addEventListener(type, (event) => event.isTrusted && noteCopy(selection()), true);
    addEventListener(type, (event) => event.isTrusted && event.defaultPrevented && noteCopy(event.clipboardData.getData("text/plain")));
  }
  addEventListener("invalid", (event) => invalid.push(event), true);

  // Calls settled with the outcome of a method that returns a promise.
  function follow(owner, name, settled) {
    replace(owner, name, (native, self, values) => {
      const promise = Reflect.apply(native, self, values);
      awaited(promise?.then((value) => settled({ value, values }), (error) => settled({ error, values })));
      return promise;
    });
  }
  const refusal = (permission) => ({ error }) => error?.name === "NotAllowedError" && note("refused", permission);

  const clipboard = globalThis.Clipboard?.prototype;
  follow(clipboard, "writeText", ({ error, values }) => error || noteCopy(values[0]));
  follow(clipboard, "write", async ({ error, values: [[item]] }) => {
    if (!error && item?.types.includes("text/plain")) noteCopy(await (await item.getType("text/plain")).text());
  });
  follow(clipboard, "readText", refusal("clipboard-read"));
  follow(clipboard, "read", refusal("clipboard-read"));
  follow(Navigator.prototype, "requestMIDIAccess", refusal("midi"));
  follow(globalThis.Notification, "requestPermission", ({ value }) => value === "granted" || note("refused", "notifications"));
  follow(globalThis.MediaDevices?.prototype, "getUserMedia", ({ error, values }) => {
    if (error?.name === "NotAllowedError" || error?.name === "NotFoundError") {
      note(error.name === "NotFoundError" ? "missing" : "refused", values[0]?.video ? "camera" : "microphone");
    }
  });
  for (const name of ["getCurrentPosition", "watchPosition"]) {
    replace(globalThis.Geolocation?.prototype, name, (native, self, [found, failed, ...rest]) => {
      if (typeof found !== "function") return Reflect.apply(native, self, [found, failed, ...rest]);
      const { promise, resolve } = Promise.withResolvers();
      awaited(promise);
      const onPosition = (position) => {
        resolve();
        found(position);
      };
      const onError = (error) => {
        resolve();
        note(error.code === error.PERMISSION_DENIED ? "refused" : "missing", "geolocation");
        failed?.(error);
      };
      return Reflect.apply(native, self, [onPosition, onError, ...rest]);
    });
  }

  // The print dialog would block the page until a person closes it.
  replace(globalThis, "print", () => {
    note("closed", "print");
    for (const type of ["beforeprint", "afterprint"]) dispatchEvent(new Event(type));
  });

  const cancelled = () => new DOMException("The user aborted a request.", "AbortError");
  for (const [name, picker] of Object.entries({ showSaveFilePicker: "save", showDirectoryPicker: "folder" })) {
    replace(globalThis, name, () => {
      note("closed", picker);
      return Promise.reject(cancelled());
    });
  }

  // DevTools can give files only to an input, so one takes the picker's place. Its handles are read-only.
  function handleOf(file) {
    const permission = async (wanted) => (wanted?.mode === "readwrite" ? "denied" : "granted");
    const handle = {
      kind: "file",
      name: file.name,
      getFile: async () => file,
      isSameEntry: async (other) => other === handle,
      queryPermission: permission,
      requestPermission: permission,
      async createWritable() {
        note("closed", "save");
        throw new DOMException("The file is read-only.", "NotAllowedError");
      },
    };
    return handle;
  }
  replace(globalThis, "showOpenFilePicker", (_native, _self, [options]) => {
    const input = Object.assign(document.createElement("input"), { type: "file", multiple: Boolean(options?.multiple) });
    return new Promise((resolve, reject) => {
      input.onchange = () => resolve([...input.files].map(handleOf));
      input.oncancel = () => reject(cancelled());
      surfaces.picker = input; // keeps it from being collected
      input.click();
    });
  });

  const surfaces = {
    begin() {
      invalid = [];
      selectedBefore = selection();
    },
    report() {
      // The browser shows a field's message by focusing it. A page's own check does neither.
      const shown = invalid.find((event) => !event.defaultPrevented && event.target === document.activeElement);
      const selected = selection();
      return {
        ...noted,
        invalid: shown?.target.validationMessage && `${shown.target.validationMessage} ${shown.target.validity.patternMismatch ? shown.target.title : ""}`.trim(),
        selected: selected === selectedBefore ? "" : selected.slice(0, LONGEST_TEXT),
      };
    },
    // What happens between two actions is reported with the next.
    end() {
      noted = {};
    },
  };
  Object.defineProperty(globalThis, key, { value: surfaces });
})();
