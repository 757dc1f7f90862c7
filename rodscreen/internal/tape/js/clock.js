// The source of time and randomness for a page that a rewind is building. The clock
// moves only when `advance` is called; readings come from the tape, and timers
// fire when the tape says that they did. `goLive` hands the page back.
(page, table, controls) => {
  "use strict";
  if (page.replay) return page.replay.begin(table);
  const { native, live } = page;
  const { apply } = Reflect;

  const slack = 50; // ms by which a reading may lie beyond the window
  const headStart = 10000; // ms by which a page may be ahead of its recording, whose frame caught it at work
  const lateness = 1000; // ms after which a timer that `advance` has not reached fires by itself
  const reactionTime = 50; // ms within which a timer that an input starts is waited for before the next key
  const framesPlayed = 120; // of one chain of animation frames; an endless one is left to the browser
  const overdueLimit = 50; // short timers that one `advance` runs beyond its time
  const turnLength = 1000; // ms of real time in one `advance`
  const workWait = 1000; // ms for storage and bodies

  let now, from, to, gaps, origin, queues, firings;
  // Stretches of the window in which the page's polls brought nothing new, and are left out.
  let skips = [];
  // The delays of the timers that make requests, and that of the timer which fired last.
  const polling = new Set();
  let firing;
  // Set while the page may have run on past the window that it was last told of.
  let ahead = false;
  let afterDialog = false;
  // Set while a worker runs its script, which gets its readings in whichever window that is.
  let starting = !globalThis.document;
  if (starting) native.timeout(() => (starting = false));

  function begin(table) {
    const { name, place } = page.identity;
    ({ from, to, gaps } = table);
    // A worker starts when the browser gets to it, which may be a window sooner or later than it did.
    const named = table.documents.filter((d) => d.name === name && (d.born <= to || name.startsWith("http") || !globalThis.document));
    const recorded = named.find((d) => d.place === place && from <= d.born && d.born <= to) ?? named.findLast((d) => d.born < from) ?? named[0];
    now = recorded?.born ?? from;
    origin = recorded?.origin ?? now - native.clock();
    ahead = now > to;
    to = Math.max(to, now);
    queues = new Map();
    firings = new Map();
    for (const [key, runs] of recorded?.readings ?? []) {
      for (const run of runs) {
        if (key.startsWith("f:")) file(firings, `${key}@${run[1][0]}`, run[0]);
        else file(queues, key, run);
      }
    }
    for (const list of [...queues.values(), ...firings.values()]) list.reverse();
    page.identity = { ...page.identity, id: recorded?.id ?? page.identity.id, born: now, origin };
    page.source = source;
    page.report({ hello: page.identity.id });
  }

  function file(lists, key, item) {
    if (lists.has(key)) lists.get(key).push(item);
    else lists.set(key, [item]);
  }

  const byInput = () => /^(key|pointer|mouse|drag|click|input|beforeinput)/.test(page.cause());

  // Readings that an earlier window left unused are dropped, so one mismatch does not shift the rest.
  function take(kind) {
    const runs = page.unnoted() ? undefined : queues.get(kind + page.cause());
    const oldest = Math.floor(skips.findLast((skip) => skip.to <= now)?.to ?? from);
    while (runs?.length && (runs.at(-1)[2] <= 0 || (runs.at(-1)[0] < oldest && !starting))) runs.pop();
    const run = runs?.at(-1);
    // Clocks are read too freely for a later reading to be this one's. What an input causes comes with that input.
    const early = kind === "d:" || kind === "p:" || byInput() ? slack : headStart;
    if (!run || (run[0] > to + early && !ahead && !starting)) return undefined;
    run[2]--;
    now = Math.max(now, Math.min(run[0], to));
    return run;
  }

  // The clock creeps, or a loop that waits for it would never end.
  const present = () => (now += 0.001);

  // What is to happen: timers, animation frames and messages, each with a time and a fire method.
  const agenda = new Set();
  const timers = new Map();
  const frames = new Map();

  function plan(timer, last) {
    timer.recorded = firings.get(`f:${timer.delay}@${timer.set}`);
    timer.taken = timer.recorded?.pop();
    timer.planned = last + Math.max(timer.delay, 1);
    for (const gap of gaps) if (last <= gap.from && timer.planned > gap.from) timer.planned += gap.to - gap.from;
    timer.time = timer.taken ?? timer.planned;
    agenda.add(timer);
    timer.handle = native.timeout(() => {
      if (timer.short || (timer.taken !== undefined && timer.time <= to)) fire(timer);
    }, timer.delay + (timer.short || timer.reaction ? 0 : lateness));
  }

  function fire(item) {
    agenda.delete(item);
    firing = item.short ? firing : item.delay;
    now = Math.max(now, Math.min(item.time, to));
    try {
      item.fire();
    } catch (error) {
      reportError(error);
    }
  }

  // postpone moves a timer past a skip if it would poll, or if the skipped answers would have cleared it.
  function postpone(timer) {
    const skip = skips.find((skip) => skip.from < timer.time && timer.time < skip.to);
    if (!skip || timer.delay === undefined || timer.short) return false;
    if (timer.taken === undefined) {
      timer.time = timer.planned += skip.to - skip.from;
      return true;
    }
    if (!polling.has(timer.delay)) return false;
    if (timer.repeats) while (timer.taken < skip.to) timer.taken = timer.recorded.pop();
    else timer.taken = firingAfter(skip.to, timer.delay);
    timer.planned = skip.to + timer.delay;
    timer.time = timer.taken ?? Infinity;
    return true;
  }

  // firingAfter returns when a chain of timeouts next fired, and forgets its links up to that one.
  function firingAfter(time, delay) {
    const [key, times] = [...firings].find(([key, times]) => key.startsWith(`f:${delay}@`) && times.at(-1) >= time) ?? [];
    const set = key ? Number(key.split("@")[1]) : Infinity;
    for (const [cause, runs] of queues) while (cause.startsWith(`t${delay}:`) && runs.at(-1)?.[1] <= set) runs.pop();
    return times?.pop();
  }

  for (const [owner, name] of [[globalThis, "fetch"], [globalThis.XMLHttpRequest?.prototype, "send"], [globalThis.Navigator?.prototype, "sendBeacon"]]) {
    page.wrap(owner, name, (send, self, args) => (polling.add(firing), apply(send, self, args)));
  }

  function startTimer(repeats, callback, delay, args) {
    const short = !repeats && delay < page.shortTimer;
    const set = short ? null : (take(`t${delay}:`)?.[1] ?? Math.floor(now));
    // Such a timer, as of a mask that moves the caret, must fire in the middle of an action.
    const reaction = !repeats && delay <= reactionTime && byInput();
    const timer = { repeats, callback, delay, args, short, set, reaction };
    timer.fire = () => {
      native.clear(timer.handle);
      if (repeats) plan(timer, timer.time);
      else timers.delete(id);
      page.run("t" + delay, 0, callback, args);
    };
    plan(timer, set ?? now);
    const id = timer.handle;
    timers.set(id, timer);
    return id;
  }

  function stopTimer(id) {
    const timer = timers.get(id);
    if (!timer) return;
    if (timer.taken !== undefined) timer.recorded.push(timer.taken); // it was another timer's
    timers.delete(id);
    agenda.delete(timer);
    native.clear(timer.handle);
  }

  function resumeTimer(timer, id) {
    const { repeats, callback, delay, args, set } = timer;
    let next = inherited.mark(callback);
    const run = () => live.fire(delay, set, [next, (next = callback)][0], args);
    native.clear(timer.handle);
    timer.handle = native.timeout(() => {
      if (repeats) timer.handle = native.interval(run, delay);
      else timers.delete(id);
      run();
    }, Math.min(delay, Math.max(0, timer.planned - now)));
  }

  const cancelFrame = globalThis.cancelAnimationFrame?.bind(globalThis);
  function startFrame(callback, depth) {
    const frame = {
      time: now + 16,
      fire(real = native.clock()) {
        cancelFrame(id);
        frames.delete(id);
        page.run("frame", depth, () => callback(page.source.clock(real)), []);
      },
    };
    const id = native.frame((real) => (agenda.delete(frame), frame.fire(real)));
    frames.set(id, frame);
    if (depth <= framesPlayed) agenda.add(frame);
    return id;
  }

  // A dialog may be answered after the page has gone live and before it can be told so.
  const source = {
    date: () => take("d:")?.[1] ?? (afterDialog ? live.date() : Math.floor(present())),
    clock: () => take("p:")?.[1] ?? present() - origin,
    secret(real) {
      const value = take("s:")?.[1];
      return value?.length === real.length ? value : live.secret(real);
    },
    random() {
      const run = take("r:");
      return run ? (run[3] ??= page.generator(run[1]))() : live.random();
    },
    timer: startTimer,
    frame: startFrame,
    dialogClosed: () => void (ahead = afterDialog = true),
  };
  const replaying = () => page.source === source;

  for (const name of ["clearTimeout", "clearInterval"]) {
    page.wrap(globalThis, name, (clear, self, args) => (stopTimer(Number(args[0])), apply(clear, self, args)));
  }
  page.wrap(globalThis, "cancelAnimationFrame", (cancel, self, args) => {
    agenda.delete(frames.get(args[0]));
    frames.delete(args[0]);
    return apply(cancel, self, args);
  });
  function wrapGetter(owner, name, replacement) {
    const { get } = Object.getOwnPropertyDescriptor(owner, name);
    Object.defineProperty(owner, name, { get: new Proxy(get, { apply: (_, self) => replacement(apply(get, self, [])) }) });
  }
  wrapGetter(Performance.prototype, "timeOrigin", () => origin);
  wrapGetter(Event.prototype, "timeStamp", (real) => (replaying() ? now - origin : real + page.shift));

  // Work that the browser does for the page, out of sight of the network.
  const work = new Set();
  function track(promise) {
    if (!replaying()) return;
    const done = () => work.delete(tracked);
    const tracked = promise.then(done, done);
    work.add(tracked);
  }
  function trackResults(type, names, ...events) {
    for (const name of names) {
      page.wrap(globalThis[type]?.prototype, name, (call, self, args) => {
        const result = apply(call, self, args);
        if (events.length) track(new Promise((done) => events.forEach((event) => (result ?? self).addEventListener(event, done))));
        else track(result);
        return result;
      });
    }
  }
  trackResults("IDBFactory", ["open", "deleteDatabase"], "success", "error", "blocked");
  trackResults("IDBDatabase", ["transaction"], "complete", "abort");
  trackResults("FileReader", ["readAsText", "readAsDataURL", "readAsArrayBuffer"], "loadend");
  trackResults("Response", ["json", "text", "blob", "arrayBuffer", "bytes", "formData"]);
  trackResults("Blob", ["text", "arrayBuffer"]);
  trackResults("SubtleCrypto", ["digest", "encrypt", "decrypt", "sign", "verify", "importKey", "deriveKey", "deriveBits"]);
  trackResults("ServiceWorkerContainer", ["register"]);

  // within resolves to false if the promise takes too long.
  const within = (limit, promise) =>
    new Promise((done) => {
      const handle = native.timeout(() => done(false), limit);
      promise.then(() => (native.clear(handle), done(true)));
    });

  // idle resolves when the page has run the tasks that it had queued.
  async function idle() {
    do {
      if (work.size && !(await within(workWait, Promise.all(work)))) work.clear();
      await within(100, native.later ? native.later(() => {}, { priority: "background" }) : new Promise(native.timeout));
    } while (work.size && native.clock() < turnEnd);
  }

  function earliest(limit, overdue) {
    let first;
    for (const item of agenda) {
      const due = item.time <= limit || (overdue && item.short);
      if (due && !(first?.time <= item.time)) first = item;
    }
    return first;
  }

  // Set once the page has asked to be told of its layout, which happens only in a frame.
  let observesLayout = false;
  for (const type of ["IntersectionObserver", "ResizeObserver"]) {
    page.wrap(globalThis[type]?.prototype, "observe", (observe, self, args) => ((observesLayout = true), apply(observe, self, args)));
  }

  // paint moves the browser's own animations on, and lets it report what they and the layout did.
  async function paint(elapsed, maySkip) {
    let needed = !maySkip || observesLayout || frames.size > 0;
    for (const animation of document.getAnimations()) {
      const end = animation.effect?.getComputedTiming().endTime;
      if (animation.playState !== "running" || typeof end !== "number" || end === Infinity) continue;
      needed = true;
      if (animation.playbackRate > 0 && animation.currentTime + elapsed < end) animation.currentTime += elapsed;
      else if (animation.playbackRate !== 0) animation.finish();
    }
    if (needed) await within(globalThis.top === globalThis ? 200 : 30, new Promise(native.frame));
  }

  let turnEnd = 0;
  let paintedAt = 0;
  // advance plays what is due by `time`, and resolves to true if it has to be called again.
  controls.advance = async (window, skipped, time, last, skipsFrames) => {
    ({ from, to } = window);
    skips = skipped ?? [];
    ahead = afterDialog = false;
    turnEnd = native.clock() + turnLength;
    let overdue = 0;
    let played = false;
    for (let painted = !last || !globalThis.document; replaying(); ) {
      await idle();
      if (replay.asking > 0 || native.clock() > turnEnd) return true;
      const item = earliest(time, overdue < overdueLimit);
      if (!item?.short) firing = undefined;
      if (item && postpone(item)) continue;
      if (item) {
        if (item.time > time) overdue++;
        played ||= painted && last && item.time <= time;
        fire(item);
        continue;
      }
      now = Math.max(now, time);
      if (painted) break;
      painted = true;
      const elapsed = now - Math.max(paintedAt, page.identity.born);
      paintedAt = now;
      await paint(Math.max(elapsed, now - from), skipsFrames);
    }
    return played;
  };

  controls.goLive = (droppedSockets) => {
    if (!replaying()) return;
    page.source = inherited.source;
    page.shift = native.origin - origin;
    agenda.clear();
    timers.forEach(resumeTimer);
    for (const resume of replay.onLive) resume(droppedSockets);
  };

  const replay = (page.replay = {
    begin,
    replaying,
    asking: 0, // questions to the tape that have no answer yet
    onLive: new Set(),
    at: (time, fire) => agenda.add({ time, fire }),
    // The times, still to come, at which earlier rewinds took this page live.
    resumptions: () => gaps.map((gap) => gap.to).filter((time) => time > now),
  });
  const inherited = table.inherited(page, replaying);
  begin(table);
  table.sockets(page, replay, controls);
}
