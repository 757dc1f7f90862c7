// Runs before the scripts of every document and worker, and notes what they
// read from the clock, and their random numbers. A live page gets the real values. In a
// rewind, `rewind.source` stands in for the live source until the page goes live.
//
// Readings are filed by their cause (an event's type, a timer's delay), so that
// an animation or a poll that runs a different number of times in a rewind does
// not shift the values that a click handler gets.
(binding, rewind) => {
  "use strict";
  const control = Symbol.for(binding);
  // A window outlives the empty document that a frame or a popup starts with.
  if (globalThis[control]) return void globalThis[control].begin(rewind);
  const report = globalThis[binding];
  if (!report) return;
  delete globalThis[binding];

  const { apply, construct } = Reflect;
  const { stringify } = JSON;
  const NativeDate = Date;
  const bound = (owner, name) => owner[name]?.bind(owner);
  const native = {
    date: Date.now,
    clock: bound(performance, "now"),
    origin: performance.timeOrigin,
    fill: bound(crypto, "getRandomValues"),
    microtask: bound(globalThis, "queueMicrotask"),
    later: bound(globalThis.scheduler ?? {}, "postTask"),
    timeout: bound(globalThis, "setTimeout"),
    interval: bound(globalThis, "setInterval"),
    clear: bound(globalThis, "clearTimeout"),
    frame: bound(globalThis, "requestAnimationFrame"),
  };
  const currentEvent = Object.getOwnPropertyDescriptor(globalThis, "event")?.get?.bind(globalThis);

  // The script that watches a page settle tells its timers apart by their code.
  const original = Symbol.for("tabstep.callback");
  // A rewind delivers these itself, so they must not name a cause.
  const transportEvents = new Set(["message", "open", "close", "error"]);
  const shortTimer = 10; // ms; shorter ones only yield to the browser
  const notedFrames = 3; // how far into a chain of animation frames readings are noted
  const maxRuns = 256; // for one cause in one report
  const promptReports = 20; // in each quiet time; then they are gathered
  const quietTime = 200;

  const page = {
    native,
    report: (message) => report(stringify(message)),
    shortTimer,
    identity: null,
    timerCause: null,
    frameDepth: 0,
    shift: 0, // from the native performance.now to the one that the page knows
    cause() {
      if (page.timerCause !== null) return page.timerCause;
      const type = currentEvent?.()?.type;
      return type === undefined || transportEvents.has(type) ? "" : type;
    },
    unnoted: () => page.frameDepth > notedFrames,
    run(cause, depth, callback, args) {
      const { timerCause, frameDepth } = page;
      page.timerCause = cause;
      page.frameDepth = depth;
      try {
        return apply(callback, globalThis, args);
      } finally {
        page.timerCause = timerCause;
        page.frameDepth = frameDepth;
      }
    },
    wrap(owner, name, replacement) {
      if (typeof owner?.[name] === "function") owner[name] = new Proxy(owner[name], { apply: replacement });
    },
    // sfc32. Math.random promises no more than this, and a seed is shorter than its output.
    generator([a, b, c, d]) {
      const next = () => {
        const sum = (((a + b) | 0) + d) | 0;
        d = (d + 1) | 0;
        a = b ^ (b >>> 9);
        b = (c + (c << 3)) | 0;
        c = (((c << 21) | (c >>> 11)) + sum) | 0;
        return sum >>> 0;
      };
      return () => ((next() >>> 5) * 2 ** 26 + (next() >>> 6)) / 2 ** 53;
    },
    newSeed: () => Array.from(native.fill(new Uint32Array(4))),
  };

  // A run is [time, value, count]: a value that was read count times in a row.
  let runs = new Map();
  let generators = new Map();
  let due = false;
  let burstStart = 0;
  let burstSize = 0;

  function flush() {
    if (!due) return;
    const readings = Array.from(runs);
    due = false;
    runs = new Map();
    generators = new Map();
    page.report({ ...page.identity, at: native.date(), readings });
  }

  function scheduleFlush() {
    if (due) return;
    due = true;
    const now = native.date();
    if (now - burstStart > quietTime) [burstStart, burstSize] = [now, 0];
    if (++burstSize <= promptReports || !native.later) native.microtask(flush);
    else native.later(flush, { delay: quietTime / 4 });
  }

  function note(key, value, time = native.date()) {
    let list = runs.get(key);
    if (!list) runs.set(key, (list = []));
    let run = list[list.length - 1];
    if (run?.[1] === value) run[2]++;
    else if (list.length < maxRuns) list.push((run = [time, value, 1]));
    else run = [];
    scheduleFlush();
    return run;
  }

  function noted(kind, value) {
    if (!page.unnoted()) note(kind + page.cause(), value);
    return value;
  }

  const unnotedRandom = page.generator(page.newSeed());
  const live = (page.live = {
    date: () => noted("d:", native.date()),
    clock: (real) => noted("p:", real + page.shift),
    secret: (real) => noted("s:", real),
    random() {
      if (page.unnoted()) return unnotedRandom();
      const key = "r:" + page.cause();
      const current = generators.get(key);
      if (current) return current.run[2]++, current.next();
      const seed = page.newSeed();
      const next = page.generator(seed);
      generators.set(key, { run: note(key, seed), next });
      return next();
    },
    // A timer is known by its delay and by when it was set.
    fire(delay, set, callback, args) {
      if (set !== null) note("f:" + delay, [set]);
      return page.run("t" + delay, 0, callback, args);
    },
    timer(repeats, callback, delay, args) {
      const set = repeats || delay >= shortTimer ? noted(`t${delay}:`, native.date()) : null;
      const fire = () => live.fire(delay, set, callback, args);
      fire[original] = callback;
      return repeats ? native.interval(fire, delay) : native.timeout(fire, delay);
    },
    frame(callback, depth) {
      return native.frame((time) => page.run("frame", depth, () => callback(live.clock(time)), []));
    },
  });
  page.source = live;

  const date = () => page.source.date();
  page.wrap(NativeDate, "now", date);
  globalThis.Date = NativeDate.prototype.constructor = new Proxy(NativeDate, {
    apply: () => String(new NativeDate(date())),
    construct: (target, args, as) => construct(target, args.length ? args : [date()], as),
  });
  page.wrap(Performance.prototype, "now", (now, self) => page.source.clock(apply(now, self, [])));
  page.wrap(Math, "random", () => page.source.random());
  page.wrap(Crypto.prototype, "randomUUID", (make, self) => page.source.secret(apply(make, self, [])));
  page.wrap(Crypto.prototype, "getRandomValues", (fill, self, args) => {
    const array = apply(fill, self, args);
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    const real = btoa(apply(String.fromCharCode, null, bytes));
    const value = page.source.secret(real);
    if (value !== real) bytes.set(Uint8Array.from(atob(value), (byte) => byte.charCodeAt(0)));
    return array;
  });
  for (const name of ["setTimeout", "setInterval"]) {
    page.wrap(globalThis, name, (set, self, args) => {
      if (typeof args[0] !== "function") return apply(set, self, args);
      return page.source.timer(name === "setInterval", args[0], Math.max(0, args[1] | 0), args.slice(2));
    });
  }
  page.wrap(globalThis, "requestAnimationFrame", (request, self, args) =>
    typeof args[0] === "function" ? page.source.frame(args[0], page.frameDepth + 1) : apply(request, self, args),
  );
  for (const name of ["alert", "confirm", "prompt"]) {
    page.wrap(globalThis, name, (open, self, args) => {
      flush();
      try {
        return apply(open, self, args);
      } finally {
        page.source.dialogClosed?.();
      }
    });
  }
  globalThis.addEventListener("pagehide", flush);
  globalThis.navigation?.addEventListener("navigate", flush);

  function placeAmongFrames() {
    let place = "";
    for (let inner = globalThis; inner.parent && inner.parent !== inner; inner = inner.parent) {
      let index = 0;
      while (index < inner.parent.length && inner.parent[index] !== inner) index++;
      place = `/${index}${place}`;
    }
    return place;
  }

  let address = null;
  function begin(rewind) {
    // While one script replaces another, a document may be given both.
    const current = globalThis.document ?? globalThis;
    if (address === current) return;
    address = current;
    flush();
    const { protocol, origin, pathname } = location;
    const name = protocol.startsWith("http") ? origin + pathname : protocol;
    page.identity = {
      id: page.newSeed().join("-"),
      name: globalThis.document ? name : "worker " + name,
      place: globalThis.document ? placeAmongFrames() : "",
      born: native.date(),
      origin: native.origin,
    };
    if (rewind) return rewind.source(page, rewind, controls);
    page.source = live;
    if (protocol !== "about:") scheduleFlush();
  }
  const controls = { begin };
  Object.defineProperty(globalThis, control, { value: controls });
  begin(rewind);
}
