// Stand-ins for WebSocket and EventSource in a page that a rewind is building.
// The tape feeds them during the rewind. Once the page is live a new connection
// does, unless the socket is dropped for the page to reconnect by itself. Nothing
// that was sent before is sent again.
(page, replay, controls) => {
  "use strict";
  const { apply, construct } = Reflect;
  const [CONNECTING, OPEN, CLOSING, CLOSED] = [0, 1, 2, 3];
  const { addEventListener } = EventTarget.prototype;
  const resolve = (address) => new URL(address, globalThis.document?.baseURI ?? location.href);

  // disguise makes `new name()` return an object of the real class whose
  // properties and methods are those of the stand-in that create returns.
  function disguise(name, create) {
    const Native = globalThis[name];
    if (!Native) return;
    const standIns = new WeakMap();
    const members = Object.getOwnPropertyDescriptors(Native.prototype);
    members.addEventListener = Object.getOwnPropertyDescriptor(EventTarget.prototype, "addEventListener");
    for (const [key, member] of Object.entries(members)) {
      const divert = (real, own) =>
        real && new Proxy(real, { apply: (_, self, args) => (standIns.has(self) ? own(standIns.get(self), args) : apply(real, self, args)) });
      if (member.get) {
        member.get = divert(member.get, (standIn) => standIn[key] ?? null);
        member.set = divert(member.set, (standIn, [value]) => standIn.set(key, value));
      } else if (typeof member.value === "function" && key !== "constructor") {
        member.value = divert(member.value, (standIn, args) => standIn[key](...args));
      }
      Object.defineProperty(Native.prototype, key, member);
    }
    globalThis[name] = new Proxy(Native, {
      construct(_, args, as) {
        if (name === "WebSocket") retireRevived(args[0]);
        if (!replay.replaying()) return construct(Native, args, as);
        const face = construct(EventTarget, [], as);
        const standIn = {
          readyState: CONNECTING,
          emit: (event) => face.dispatchEvent(event),
          addEventListener: (...args) => (standIn.listening?.(args[0]), apply(addEventListener, face, args)),
          set(key, value) {
            if (key.startsWith("on") && !(key in standIn)) standIn.addEventListener(key.slice(2), (event) => standIn[key]?.call?.(face, event));
            standIn[key] = value;
          },
        };
        standIns.set(face, standIn);
        create(standIn, Native, ...args);
        return face;
      },
    });
  }

  const questions = new Map();
  let asked = 0;
  controls.answerSocket = (id, tapeId, signals) => {
    replay.asking--;
    questions.get(id)(tapeId, signals);
    questions.delete(id);
  };

  // Each stand-in, as {describe, revive, retire}. Its id is its index.
  const sockets = [];
  controls.openSockets = () => sockets.map((socket) => socket.describe()).filter(Boolean);
  controls.reviveSocket = (id) => sockets[id].revive();

  // A page that reconnects late must not get each message twice.
  function retireRevived(address) {
    for (const socket of sockets) socket.retire(String(address));
  }

  // A page whose tasks run in another order draws its random ids in another order, and would
  // not know the recorded replies to its requests. So each message that it sends is paired
  // with the recorded one of the same shape, and the replies are given the page's own ids.
  const randomId = /[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}/g;
  const shapeOf = (message) => message.replace(randomId, "").replace(/\d+/g, "");
  const ownIds = new Map();
  const withOwnIds = (message) => (ownIds.size ? message.replace(randomId, (id) => ownIds.get(id) ?? id) : message);

  function pairIds(data, recorded) {
    if (!recorded.length || data instanceof Blob || (data.byteLength ?? data.length) > 1 << 15) return;
    const bytes = ArrayBuffer.isView(data) ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : data instanceof ArrayBuffer && new Uint8Array(data);
    const message = bytes ? String.fromCharCode(...bytes) : String(data);
    const [ids, shape] = [message.match(randomId), shapeOf(message)];
    const at = ids ? recorded.findIndex((other) => other.shape === shape && other.ids.length === ids.length) : -1;
    if (at < 0) return;
    recorded.splice(at, 1)[0].ids.forEach((id, i) => id.length === ids[i].length && ownIds.set(id, ids[i]));
  }

  disguise("WebSocket", (socket, Native, address, protocols) => {
    const url = resolve(address);
    url.protocol = url.protocol.replace("http", "ws");
    Object.assign(socket, { url: url.href, protocol: "", extensions: "", bufferedAmount: 0, binaryType: "blob" });
    let real = null;
    let failed = false;
    const unsent = [];
    const id = sockets.length;
    // Enough of what the page has sent to tell whether all of it was heartbeats.
    const about = { id, tapeId: "", url: url.href, sent: [], sentMore: false, listens: false };
    const recordedSends = [];
    let droppedAt = Infinity;
    let revived = false;

    const handle = {
      open(protocol) {
        if (socket.readyState !== CONNECTING) return;
        Object.assign(socket, { readyState: OPEN, protocol });
        socket.emit(new Event("open"));
      },
      text: (data) => handle.message(withOwnIds(data)),
      message(data) {
        if (socket.readyState === OPEN) socket.emit(new MessageEvent("message", { data, origin: url.origin }));
      },
      bytes: (buffer) => handle.message(socket.binaryType === "blob" ? new Blob([buffer]) : buffer),
      binary: (data) => handle.bytes(Uint8Array.from(withOwnIds(atob(data)), (byte) => byte.charCodeAt(0)).buffer),
      error() {
        failed = true;
        if (socket.readyState !== CLOSED) socket.emit(new Event("error"));
      },
      close(_, { code = failed ? 1006 : 1000, reason = "", wasClean = !failed } = {}) {
        if (socket.readyState === CLOSED) return;
        socket.readyState = CLOSED;
        replay.onLive.delete(resume);
        socket.emit(new CloseEvent("close", { code, reason, wasClean }));
      },
      dropped: () => handle.close("", { code: 1006, wasClean: false }),
      revived() {
        [socket.readyState, revived, droppedAt] = [OPEN, true, Infinity];
        replay.onLive.add(resume);
        if (replay.replaying()) ask();
        else connect();
      },
    };

    sockets.push({
      describe: () => socket.readyState <= OPEN && about,
      revive: handle.revived,
      retire(address) {
        if (!revived || !URL.canParse(address, url) || new URL(address, url).pathname !== url.pathname) return;
        [socket.readyState, revived] = [CLOSED, false];
        real?.close();
      },
    });
    socket.listening = (type) => (about.listens ||= type === "close");

    function noteSent(data) {
      pairIds(data, recordedSends);
      const [longest, most] = [200, 200];
      if (typeof data !== "string" || data.length > longest) about.sentMore = true;
      else if (about.sent.length < most && !about.sent.includes(data)) about.sent.push(data);
    }

    const resume = (dropped) => (dropped.includes(id) ? handle.dropped() : connect());

    function ask() {
      if (socket.readyState > OPEN) return;
      replay.asking++;
      questions.set(++asked, (tapeId, signals) => {
        about.tapeId = tapeId || about.tapeId;
        droppedAt = signals?.find(({ kind }) => kind === "dropped")?.at ?? droppedAt;
        const refusal = socket.readyState === CONNECTING ? [{ at: 0, kind: "error" }, { at: 0, kind: "close" }] : [];
        for (const { at, kind, data } of signals ?? refusal) {
          if (kind in handle) {
            replay.at(at, () => handle[kind](data));
            continue;
          }
          const sent = kind === "sent binary" ? atob(data) : data;
          const ids = sent.match(randomId);
          if (ids) recordedSends.push({ shape: shapeOf(sent), ids });
        }
      });
      page.report({ socket: asked, url: url.href });
    }

    function connect() {
      if (socket.readyState > OPEN) return handle.close();
      real = new Native(url.href, protocols);
      real.binaryType = "arraybuffer";
      real.onopen = () => (unsent.splice(0).forEach((data) => real.send(data)), handle.open(real.protocol));
      real.onmessage = ({ data }) => (typeof data === "string" ? handle.message(data) : handle.bytes(data));
      real.onerror = handle.error;
      real.onclose = (event) => handle.close("", event);
    }

    socket.send = (data) => {
      if (socket.readyState === CONNECTING) throw new DOMException("Still in CONNECTING state.", "InvalidStateError");
      if (replay.replaying()) noteSent(data);
      else if (socket.readyState !== OPEN) return;
      else if (real?.readyState === CONNECTING) unsent.push(data);
      else real?.send(data);
    };
    socket.close = (code, reason) => {
      if (socket.readyState > OPEN) return;
      socket.readyState = CLOSING;
      if (real) real.close(code, reason);
      else replay.at(0, () => handle.close("", { code: code ?? 1005, reason }));
    };
    ask();
    for (const time of replay.resumptions()) replay.at(time, () => time < droppedAt && ask());
    replay.onLive.add(resume);
  });

  disguise("EventSource", (feed, Native, address, options) => {
    const url = resolve(address);
    Object.assign(feed, { url: url.href, withCredentials: Boolean(options?.withCredentials) });
    const types = new Set(["message", "open", "error"]);
    const finished = 2;
    let real = null;
    let lastId = "";

    function forward(event) {
      if (event instanceof MessageEvent) {
        lastId = event.lastEventId || lastId;
        return feed.emit(new MessageEvent(event.type, { data: event.data, origin: url.origin, lastEventId: lastId }));
      }
      const wasOpen = feed.readyState === OPEN;
      feed.readyState = real.readyState;
      if (event.type === "open" && wasOpen) return;
      // The browser would wait in real time before it asks the tape again.
      if (event.type === "error" && wasOpen && replay.replaying()) connect();
      feed.emit(new Event(event.type));
    }

    function connect() {
      if (feed.readyState === finished) return;
      real?.close();
      // The gate turns this fragment into the Last-Event-ID header, which a script cannot set.
      url.hash = lastId && "tabstep-last-event-id=" + encodeURIComponent(lastId);
      real = new Native(url.href, options);
      for (const type of types) real.addEventListener(type, forward);
    }

    feed.listening = (type) => (types.add(type), real.addEventListener(type, forward));
    feed.close = () => {
      feed.readyState = finished;
      real.close();
      replay.onLive.delete(connect);
    };
    connect();
    for (const time of replay.resumptions()) replay.at(time, connect);
    replay.onLive.add(connect);
  });
}
