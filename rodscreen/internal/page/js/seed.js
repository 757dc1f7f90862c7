// Writes one origin of a Playwright storage state into this window's storage.
async function (saved) {
  for (const { name, value } of saved.localStorage ?? []) localStorage.setItem(name, value);
  for (const { name, value } of saved.sessionStorage ?? []) sessionStorage.setItem(name, value);

  // What JSON cannot hold is saved as an object whose key names its type.
  const seen = new Map();
  const constants = { undefined, null: null, NaN, Infinity, "-Infinity": -Infinity, "-0": -0 };
  const bytes = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const arrays = {
    i8: Int8Array, ui8: Uint8Array, ui8c: Uint8ClampedArray, i16: Int16Array, ui16: Uint16Array, i32: Int32Array,
    ui32: Uint32Array, f32: Float32Array, f64: Float64Array, bi64: BigInt64Array, bui64: BigUint64Array,
  };
  const decode = (value) => {
    if (value === null || typeof value !== "object") return value;
    if ("ref" in value) return seen.get(value.ref);
    if ("v" in value) return constants[value.v];
    if ("d" in value) return new Date(value.d);
    if ("bi" in value) return BigInt(value.bi);
    if ("r" in value) return new RegExp(value.r.p, value.r.f);
    if ("ta" in value) return new arrays[value.ta.k](bytes(value.ta.b).buffer);
    if ("ab" in value) return bytes(value.ab.b).buffer;
    if (!value.a && !value.o) throw new Error(`unknown saved value of type ${Object.keys(value)[0]}`);
    const result = value.a ? [] : {};
    seen.set(value.id, result);
    for (const item of value.a ?? []) result.push(decode(item));
    for (const { k, v } of value.o ?? []) result[k] = decode(v);
    return result;
  };

  for (const database of saved.indexedDB ?? []) {
    await new Promise((resolve, reject) => {
      const request = indexedDB.open(database.name, database.version);
      request.onerror = request.onblocked = () => reject(new Error(`IndexedDB ${database.name} could not be written`));
      request.onsuccess = () => resolve(request.result.close());
      request.onupgradeneeded = () => {
        for (const { name, autoIncrement, keyPath, keyPathArray, indexes, records } of database.stores) {
          const store = request.result.createObjectStore(name, { autoIncrement, keyPath: keyPathArray ?? keyPath });
          for (const index of indexes ?? []) store.createIndex(index.name, index.keyPathArray ?? index.keyPath, index);
          for (const record of records ?? []) {
            store.add("value" in record ? record.value : decode(record.valueEncoded), record.key ?? decode(record.keyEncoded));
          }
        }
      };
    });
  }
}
