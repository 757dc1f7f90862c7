// Runs first in every document, and reports what its origin stores, for checkpoints:
// as a tab's document begins, and when it is about to go. seed.js reads the same form.
(binding) => {
  const report = globalThis[binding];
  delete globalThis[binding];
  if (!report) return;

  const { apply } = Reflect;
  const { stringify } = JSON;
  const limit = 1 << 20; // characters of the two areas, and again of the databases
  const mostRecords = 2000;
  const listen = addEventListener.bind(globalThis);
  const send = (kind, details) => report(stringify({ kind, origin: globalThis.origin, ...details }));
  const hasStorage = () => globalThis.origin.startsWith("http");
  const foreign = [...location.ancestorOrigins].some((origin) => origin !== globalThis.origin);

  function after(owner, name, note) {
    if (!owner?.[name]) return;
    owner[name] = new Proxy(owner[name], {
      apply(call, self, args) {
        const result = apply(call, self, args);
        note(self, args, result);
        return result;
      },
    });
  }

  function readAreas() {
    const [local, session] = [localStorage, sessionStorage].map((area) => Object.keys(area).map((name) => ({ name, value: area.getItem(name) })));
    const size = [...local, ...session].reduce((sum, { name, value }) => sum + name.length + value.length, 0);
    if (size > limit) return { incomplete: true };
    return { local: local.length ? local : undefined, session: session.length ? session : undefined };
  }

  // A frame of another origin has storage of its own, which a checkpoint cannot write.
  let refused = false;
  function refuse() {
    if (!refused) send("unsupported");
    refused = true;
  }
  function save() {
    try {
      if (hasStorage() && foreign && localStorage.length + sessionStorage.length > 0) refuse();
      else if (hasStorage() && globalThis === top) send("areas", readAreas());
    } catch {} // the browser denies this frame storage
  }
  listen("pagehide", save);
  globalThis.navigation?.addEventListener("navigate", ({ destination }) => destination.sameDocument || save());
  Object.defineProperty(globalThis, Symbol.for(binding), { value: save });
  if (foreign) {
    listen("load", save);
    after(Storage.prototype, "setItem", () => queueMicrotask(save));
  }
  after(globalThis.CacheStorage?.prototype, "open", refuse);
  after(globalThis.StorageManager?.prototype, "getDirectory", refuse);

  const { open } = IDBFactory.prototype;
  const { transaction } = IDBDatabase.prototype;
  const written = new Set();
  function noteWrite(name) {
    if (foreign) refuse();
    else if (written.size === 0) send("written");
    written.add(String(name));
  }
  after(IDBFactory.prototype, "open", (_, [name], request) => request.addEventListener("upgradeneeded", () => noteWrite(name)));
  after(IDBFactory.prototype, "deleteDatabase", (_, [name]) => noteWrite(name));
  after(IDBDatabase.prototype, "transaction", (database, [, mode]) => mode === "readwrite" && noteWrite(database.name));

  const base64 = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  function encode(value) {
    if (value === null || ["string", "boolean"].includes(typeof value) || Number.isFinite(value)) return value;
    if (value === undefined || typeof value === "number") return { v: String(value) };
    if (typeof value === "bigint") return { bi: String(value) };
    if (value instanceof Date) return { d: value.toISOString() };
    if (value instanceof Uint8Array) return { ta: { k: "ui8", b: base64(value) } };
    if (value instanceof ArrayBuffer) return { ab: { b: base64(new Uint8Array(value)) } };
    if (Array.isArray(value)) return { a: Array.from(value, encode) };
    if (Object.getPrototypeOf(value) !== Object.prototype) throw new TypeError("this kind of value cannot be saved");
    return { o: Object.entries(value).map(([k, v]) => ({ k, v: encode(v) })) };
  }

  const result = (request) =>
    new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = request.onblocked = reject;
    });
  const pathOf = ({ keyPath }) => (Array.isArray(keyPath) ? { keyPathArray: keyPath } : { keyPath });

  async function readStore(store) {
    const { name, autoIncrement } = store;
    const indexes = Array.from(store.indexNames, (name) => store.index(name)).map((index) => {
      return { name: index.name, unique: index.unique, multiEntry: index.multiEntry, ...pathOf(index) };
    });
    const [keys, values] = await Promise.all([result(store.getAllKeys(null, mostRecords)), result(store.getAll(null, mostRecords))]);
    if (keys.length === mostRecords) throw new RangeError("too many records");
    const records = values.map((value, i) => ({ valueEncoded: encode(value), keyEncoded: store.keyPath === null ? encode(keys[i]) : undefined }));
    return { name, autoIncrement, ...pathOf(store), indexes, records };
  }

  // The page's own scripts run meanwhile. What they write first is no longer as the document found it.
  async function readDatabase({ name }) {
    const request = apply(open, indexedDB, [name]);
    request.onupgradeneeded = () => request.transaction.abort(); // it was deleted meanwhile
    const database = await result(request);
    try {
      if (written.has(name)) throw new Error("it has changed");
      const stores = Array.from(database.objectStoreNames, (store) => apply(transaction, database, [store]).objectStore(store));
      return Promise.all(stores.map(readStore)).then((stores) => ({ name, version: database.version, stores }));
    } finally {
      database.close();
    }
  }

  async function readDatabases() {
    const databases = await Promise.all((await indexedDB.databases()).map(readDatabase));
    if (stringify(databases).length > limit) throw new RangeError("too large");
    return { databases: databases.length ? databases : undefined };
  }

  if (globalThis !== top || !hasStorage() || !location.protocol.startsWith("http")) return;
  const newEntry = ["push", "replace"].includes(navigation.activation?.navigationType);
  send("began", { ...readAreas(), url: location.href, referrer: document.referrer, name: globalThis.name, began: Date.now(), historyLength: history.length, newEntry });
  readDatabases().then(
    (found) => send("databases", found),
    () => send("databases", { incomplete: true }),
  );
}
