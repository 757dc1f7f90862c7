// Runs first in every document and worker under --hold-messages. It keeps what
// the page sends on a WebSocket, reports it, and sends it when told to.
(binding, limit) => {
  const control = Symbol.for(binding);
  const report = globalThis[binding];
  delete globalThis[binding];
  if (!report || !globalThis.WebSocket || globalThis[control]) return;

  const { apply } = Reflect;
  const { stringify } = JSON;
  const { send, close } = WebSocket.prototype;
  const OPEN = 1;
  const held = new Map();
  // A socket that the page closes stays open until its messages are answered.
  const closing = new WeakMap();
  let lastID = 0;

  const holdsAny = (socket) => [...held.values()].some((message) => message.socket === socket);

  // The page may reuse a buffer as soon as send returns.
  function copyOf(data) {
    if (data instanceof Blob) return data;
    if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength).slice();
    const isBuffer = Object.prototype.toString.call(data) === "[object ArrayBuffer]";
    return isBuffer ? new Uint8Array(data).slice() : `${data}`;
  }

  function describe(data) {
    if (data instanceof Blob) return { blob: true };
    if (data.length > limit) return { unread: data.length };
    if (typeof data === "string") return { text: data };
    return { bytes: btoa(Array.from(data, (byte) => String.fromCharCode(byte)).join("")) };
  }

  // The script that watches a page settle runs a timer that no step started under this name.
  function fromBackgroundTimer() {
    const depth = Error.stackTraceLimit;
    Error.stackTraceLimit = 100;
    const stack = String(new Error().stack);
    Error.stackTraceLimit = depth;
    return stack.includes("tabstepBackground");
  }

  WebSocket.prototype.send = new Proxy(send, {
    apply(_, socket, values) {
      if (values.length === 0 || socket.readyState !== OPEN) return apply(send, socket, values);
      if (closing.has(socket)) return;
      const data = copyOf(values[0]);
      held.set(++lastID, { socket, data });
      report(stringify({ id: lastID, url: socket.url, background: fromBackgroundTimer(), ...describe(data) }));
    },
  });
  WebSocket.prototype.close = new Proxy(close, {
    apply(_, socket, values) {
      if (holdsAny(socket)) closing.set(socket, values);
      else apply(close, socket, values);
    },
  });

  // answer returns whether the message was sent. edited, if not null, replaces its text.
  function answer(id, wanted, edited) {
    const { socket, data } = held.get(id);
    held.delete(id);
    const sends = wanted && socket.readyState === OPEN;
    if (sends) apply(send, socket, [edited ?? data]);
    if (closing.has(socket) && !holdsAny(socket)) apply(close, socket, closing.get(socket));
    return sends;
  }
  Object.defineProperty(globalThis, control, { value: answer });
}
