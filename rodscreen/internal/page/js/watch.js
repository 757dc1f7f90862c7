// Runs first in every document. It tells what an action set off (timers,
// mutations, animations, scrolling) from what the page does anyway.
(() => {
  const key = Symbol.for("tabstep.watch");
  if (globalThis[key]) return globalThis[key].begin();

  const LONGEST_TIMER = 1000;
  const LONGEST_FIRST_TICK = 250;
  const LONGEST_ANIMATION_TICK = 100; // a timer that is quicker and keeps changing the page is an animation
  const LONGEST_ANIMATION = 2000;
  const PAINT_FRAMES = 3; // from a change to its pixels: commit, raster, draw
  const MEMORY = 2500; // how long something counts as recurring after it last ran

  const now = performance.now.bind(performance);
  const { setTimeout: later, clearTimeout: cancel, requestAnimationFrame: nextFrame } = globalThis;
  const listen = addEventListener.bind(globalThis); // old pages define a function of this name
  const sourceOf = Function.prototype.call.bind(Function.prototype.toString);

  let action = 0; // counts the actions; the document's loading is the first
  let acting = true;
  let began = 0;
  let lastInput = 0;
  let frameWanted = false; // the action has asked for an animation frame
  let lastChange = now();
  let mutated = false;
  let pointed = false;
  let painted = 0; // changes before this time are on the screen
  let cause = null; // the timer whose callback is running
  let earlier = new WeakSet(); // animations that were running when the action began
  let restlessAtStart = [];
  let media = []; // elements that move without a mutation
  const pending = new Map(); // a timer or other work of the action -> its delay
  const changed = new Set(); // nodes that the action has changed
  const habits = new Map(); // a timer's delay and code -> how it has recurred
  const beats = new WeakMap(); // a node -> how it has been changing
  const restless = new Set();
  const shadowRoots = new Set();
  const scrolled = new Set();
  const scrolledNow = new Map(); // a pane -> where it was when the action began
  const scrollPositions = new WeakMap();
  const surfaces = () => globalThis[Symbol.for("tabstep.surfaces")];

  const inInput = () => Boolean(globalThis.event?.isTrusted && (event instanceof UIEvent || event.type === "submit" || event.type === "change"));

  // Timers. One that keeps setting itself again is a loop, and is not waited for.

  function habitOf(callback, delay) {
    const name = delay + sourceOf(callback[Symbol.for("tabstep.callback")] ?? callback).slice(0, 200);
    if (habits.size > 500) habits.clear();
    if (!habits.has(name)) habits.set(name, { rounds: 0, fired: 0 });
    const habit = habits.get(name);
    if (inInput() || now() - habit.fired > MEMORY) habit.rounds = 0;
    else if (habit.fired > lastInput && habit.counted !== habit.fired) habit.rounds++;
    habit.counted = habit.fired;
    // A debounce that the background keeps putting off never fires, and is a loop too.
    const putOff = habit.set > habit.fired && now() - habit.set < LONGEST_TIMER && lastInput < habit.since;
    if (!putOff) habit.since = now();
    habit.set = now();
    return habit;
  }

  // The requests and errors of a timer that is not the action's are known by this name in their stack.
  function tabstepBackground(callback, self, values) {
    return Reflect.apply(callback, self, values);
  }

  function schedule(native, self, [callback, wanted, ...rest], repeats) {
    const delay = Number(wanted) || 0;
    const habit = habitOf(callback, delay);
    const timer = { action: acting && !cause?.background ? action : -1, loop: habit.rounds >= 2 || habit.set - habit.since > LONGEST_TIMER };
    // The timers that one of the action's sets off, one after another, form a chain.
    const chain = cause?.chain ?? { since: now(), idle: timer.loop || lastInput < began ? Infinity : 0 };
    const animates = () => timer.action === action && acting && delay <= LONGEST_ANIMATION_TICK && chain.idle < 3 && now() - chain.since < LONGEST_TIMER;
    const id = Reflect.apply(native, self, [function (...values) {
      if (!repeats || !animates()) pending.delete(id);
      habit.fired = now();
      noteMutations(observer.takeRecords());
      const background = !animates() && (timer.loop || timer.action !== action || !acting);
      cause = { background, steady: !animates() && (repeats || timer.loop), chain };
      timer.loop ||= repeats;
      if (!background) lastChange = now();
      try {
        return background ? tabstepBackground(callback, this, values) : Reflect.apply(callback, this, values);
      } finally {
        const records = observer.takeRecords();
        if (chain.idle < 3) chain.idle = records.length > 0 ? 0 : chain.idle + 1;
        noteMutations(records);
        cause = null;
      }
    }, wanted, ...rest]);
    if (animates() || (timer.action === action && !timer.loop && delay <= (repeats ? LONGEST_FIRST_TICK : LONGEST_TIMER))) pending.set(id, repeats ? Infinity : delay);
    return id;
  }

  function intercept(owner, name, apply) {
    owner[name] = new Proxy(owner[name], { apply });
  }
  for (const name of ["setTimeout", "setInterval"]) {
    intercept(globalThis, name, (native, self, values) =>
      typeof values[0] === "function" ? schedule(native, self, values, name === "setInterval") : Reflect.apply(native, self, values));
  }
  for (const name of ["clearTimeout", "clearInterval"]) {
    intercept(globalThis, name, (native, self, values) => (pending.delete(values[0]), Reflect.apply(native, self, values)));
  }

  intercept(globalThis, "requestAnimationFrame", (native, self, values) => {
    frameWanted ||= acting && (cause ? !cause.background : Boolean(globalThis.event));
    return Reflect.apply(native, self, values);
  });

  // A page that waits for IndexedDB shows no other sign of work.
  for (const [owner, name, ends] of [
    [IDBFactory.prototype, "open", ["success", "error", "blocked"]],
    [IDBDatabase.prototype, "transaction", ["complete", "abort"]],
  ]) {
    intercept(owner, name, (native, self, values) => {
      const work = Reflect.apply(native, self, values);
      if (acting && !cause?.background) pending.set(work, Infinity);
      for (const type of ends) work.addEventListener(type, () => pending.delete(work));
      return work;
    });
  }

  // Mutations. A node that changes again and again with no input is restless.

  function noteMutations(records) {
    if (records.length === 0) return;
    const time = now();
    const byInput = inInput();
    for (const node of new Set(records.map((record) => record.target))) {
      let beat = beats.get(node);
      // A node that had come to rest before the action has only the action to thank for a change.
      const byAction = beat?.at < began && acting && !cause?.background && (cause || began - beat.at > Math.max(400, 4 * beat.period));
      if (!beat || time - beat.at > MEMORY || byInput || byAction) beats.set(node, (beat = { count: 0, at: 0, since: time, period: 0 }));
      if (time - beat.at > 200 || beat.at < lastInput) beat.since = time;
      const unprompted = !byInput && (beat.at === 0 || beat.at > lastInput);
      if (unprompted && cause?.steady && (!acting || lastInput === 0)) beat.count += 2;
      else if (unprompted && (!acting || cause?.background)) beat.count++;
      else if (time - beat.since > LONGEST_TIMER) beat.count = 2;
      [beat.period, beat.at] = [beat.at && time - beat.at, time];
      if (beat.count >= 2) restless.add(node);
      else if (acting) [mutated, lastChange] = [true, time];
      if (beat.count === 0 && acting && lastInput >= began && changed.size < 30) changed.add(node);
      else if (beat.count >= 2) changed.delete(node);
    }
    if (restless.size > 500) restless.clear();
  }
  const observer = new MutationObserver(noteMutations);

  function noteScroll({ target }) {
    const pane = target instanceof Element ? target : globalThis !== top && document.scrollingElement;
    if (target instanceof Element) scrolled.add(target);
    if (pane && !scrolledNow.has(pane)) scrolledNow.set(pane, scrollPositions.get(pane) ?? [0, 0]);
    if (pane) scrollPositions.set(pane, [pane.scrollLeft, pane.scrollTop]);
    lastChange = now();
  }
  const noteInput = () => (lastInput = lastChange = now());
  const notePointer = ({ isTrusted }) => (pointed ||= isTrusted);

  function watch(root) {
    observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
    root.addEventListener("scroll", noteScroll, { capture: true, passive: true });
  }
  intercept(Element.prototype, "attachShadow", (native, self, values) => {
    const root = Reflect.apply(native, self, values);
    shadowRoots.add(new WeakRef(root));
    watch(root);
    return root;
  });

  // A canvas changes with no mutation; each picture of an animation starts by clearing it.
  intercept(CanvasRenderingContext2D.prototype, "clearRect", (native, self, values) => {
    if (self?.canvas && now() - (beats.get(self.canvas)?.at ?? 0) > 4) noteMutations([{ target: self.canvas }]);
    return Reflect.apply(native, self, values);
  });

  function liveShadowRoots() {
    const roots = [];
    for (const reference of shadowRoots) {
      const root = reference.deref();
      if (!root) shadowRoots.delete(reference);
      else if (root.host.isConnected) roots.push(root);
    }
    return roots;
  }

  function animations() {
    const running = [document, ...liveShadowRoots()].flatMap((root) => root.getAnimations());
    return running.filter((animation) => animation.playState === "running" && animation.effect?.target);
  }

  function restlessElements() {
    const moving = [];
    for (const node of restless) {
      if (node.isConnected && beats.get(node).count >= 2 && now() - beats.get(node).at < MEMORY) moving.push(node instanceof Element ? node : (node.host ?? node.parentElement));
      else restless.delete(node);
    }
    return moving;
  }

  function movingElements(running) {
    const animated = running.filter((animation) => earlier.has(animation)).map((animation) => animation.effect.target);
    return [...animated, ...restlessElements(), ...media.filter((element) => element.paused !== true).map((element) => element.ownerSVGElement ?? element)];
  }

  // What the action has changed counts, however much it moved before.
  function unchangedAreas(areas) {
    return areas.filter(({ element }) => ![...changed].some((node) => element.contains(node))).map(({ area }) => area);
  }

  function areasOf(moving) {
    const areas = [];
    for (const element of new Set(moving.slice(0, 200))) {
      const { x, y, width, height } = element?.getBoundingClientRect() ?? {};
      const margin = Math.min(width, height, 80) / 4 + 2; // a spinner's box breathes as it turns
      if (width * height > 0 && (width * height < innerWidth * innerHeight / 4 || element.localName === "video")) {
        areas.push({ element, area: { x: x - margin, y: y - margin, w: width + 2 * margin, h: height + 2 * margin } });
      }
    }
    return areas;
  }

  function paneMove([pane, [left, top]]) {
    return { text: describePane(pane), moved: { x: pane.scrollLeft - left, y: pane.scrollTop - top } };
  }

  function describePane(pane) {
    const name = pane === document.scrollingElement ? "of a frame" : pane.localName + (pane.id ? "#" + pane.id : "");
    const [down, across] = [pane.scrollHeight - pane.clientHeight, pane.scrollWidth - pane.clientWidth];
    return down > 0 ? `${name} is scrolled to ${Math.round(pane.scrollTop)} of ${down} px` : `${name} is scrolled across to ${Math.round(pane.scrollLeft)} of ${across} px`;
  }

  // A blinking caret would make two pictures of one page differ.
  const steadyCaret = new CSSStyleSheet();
  steadyCaret.replaceSync(CSS.supports("caret-animation", "manual") ? ":root { caret-animation: manual }" : "* { caret-color: transparent !important }");

  // Storage, for comparing a rebuilt page with its recording.

  function hash(text) {
    let sum = 2166136261;
    for (let i = 0; i < text.length; i++) sum = Math.imul(sum ^ text.charCodeAt(i), 16777619);
    return `${text.length}:${sum >>> 0}`;
  }
  const result = (request) => new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = request.onblocked = reject;
  });
  async function databaseContent({ name }) {
    const request = indexedDB.open(name);
    request.onupgradeneeded = () => request.transaction.abort(); // it was deleted meanwhile
    const database = await result(request);
    try {
      return Promise.all([name, ...[...database.objectStoreNames].flatMap((table) => {
        const store = database.transaction(table).objectStore(table);
        return [table, result(store.count()), result(store.getAllKeys(null, 500)), result(store.getAll(null, 500))];
      })]);
    } finally {
      database.close();
    }
  }
  async function storageContent() {
    let areas;
    try {
      areas = [localStorage, sessionStorage].map((area) => Object.entries(area).sort());
    } catch {
      return "none"; // a blank or sandboxed document has no storage
    }
    const databases = (await indexedDB.databases()).sort((a, b) => (a.name < b.name ? -1 : 1));
    const content = [areas, await Promise.all(databases.map(databaseContent))];
    return hash(JSON.stringify(content, (_, value) => (typeof value === "bigint" ? String(value) : value)));
  }

  // A hidden or throttled frame paints nothing, so a timer stands by.
  const frame = () => new Promise((resolve) => {
    const timer = later(resolve, 150);
    nextFrame(() => resolve(cancel(timer)));
  });

  const api = {
    begin() {
      noteMutations(observer.takeRecords());
      // document.open() drops listeners, and a page may replace the adopted sheets.
      watch(document);
      for (const type of ["pointerdown", "pointerup", "keydown", "input", "wheel"]) listen(type, noteInput, { capture: true, passive: true });
      listen("pointermove", notePointer, { capture: true, passive: true });
      if (!document.adoptedStyleSheets.includes(steadyCaret)) {
        try {
          document.adoptedStyleSheets.push(steadyCaret);
        } catch {} // the sheet belongs to this window's first document
      }
      [action, acting, mutated, frameWanted, began] = [action + 1, true, false, false, now()];
      pending.clear();
      changed.clear();
      surfaces()?.begin();
      media = [...document.querySelectorAll("video, marquee, progress:indeterminate, img[src*='.gif'], animate, animateTransform, animateMotion")];
      scrolledNow.clear();
      const running = document.documentElement ? animations() : [];
      earlier = new WeakSet(running);
      restlessAtStart = document.documentElement ? areasOf(movingElements(running)) : [];
    },
    async pulse(frames) {
      // A screenshot waits for the top document's paint, but not for that of a frame in another process.
      const unpainted = () => globalThis !== top && mutated && painted < lastChange;
      if (frames > 0 && unpainted()) {
        const asked = now();
        await api.frames(PAINT_FRAMES);
        painted = asked;
      } else await api.frames(frames);
      noteMutations(observer.takeRecords());
      const running = animations();
      // Aiming moves the pointer before the action begins, which starts transitions where it arrives and where it left.
      const finishing = (animation) =>
        (!earlier.has(animation) || animation instanceof CSSTransition) && animation.effect.getComputedTiming().endTime <= LONGEST_ANIMATION;
      return {
        quietFor: pending.size > 0 || unpainted() || running.some(finishing) ? 0 : now() - lastChange + 0.1,
        mutated,
        panes: [...scrolledNow].filter(([pane]) => pane.isConnected && pane.localName !== "input").map(paneMove),
        restless: unchangedAreas([...restlessAtStart, ...areasOf(movingElements(running))]),
        surfaces: surfaces()?.report(),
      };
    },
    end() {
      acting = false;
      surfaces()?.end();
    },
    // Waits for the action's animation frame and its timers of up to longest ms, and says whether it had any.
    async reactions(longest) {
      let reacted = frameWanted || pending.size > 0;
      for (const deadline = now() + 2 * longest + 50; now() < deadline; reacted = true) {
        const wantsFrame = frameWanted;
        frameWanted = false;
        if (wantsFrame) await frame();
        else if ([...pending.values()].some((delay) => delay <= longest)) await new Promise((resolve) => later(resolve, 1));
        else break;
      }
      return reacted;
    },
    // Counts a promise as work of the action.
    waitFor(promise) {
      if (!promise || !acting || cause?.background) return;
      pending.set(promise, Infinity);
      promise.catch(() => {}).then(() => pending.delete(promise));
    },
    isPDF: () => document.contentType === "application/pdf",
    // These serve partial snapshots; see near.js.
    isLarge: (elements) => document.getElementsByTagName("*").length > elements,
    shadowRoots: liveShadowRoots,
    changedNodes: () => [...changed].filter((node) => node.isConnected),
    reading: { pinned: [], included: new WeakSet() },
    // Whether the pointer has moved here since the last call.
    pointed() {
      return [pointed, (pointed = false)][0];
    },
    async repaint() {
      const fade = document.documentElement.animate({ opacity: [0.99, 0.99] }, LONGEST_ANIMATION);
      await api.frames(2);
      fade.cancel();
      await api.frames(2);
    },
    async frames(count) {
      while (count-- > 0) await frame();
    },
    async state() {
      for (const pane of scrolled) if (!pane.isConnected) scrolled.delete(pane);
      const panes = [...scrolled].filter((pane) => pane.scrollTop || pane.scrollLeft).map((pane) => [pane.scrollLeft, pane.scrollTop]);
      const storage = await Promise.race([storageContent().catch(() => null), new Promise((resolve) => later(resolve, 1000, null))]);
      return {
        storage, scroll: JSON.stringify([scrollX, scrollY, panes.sort()]),
        ticking: unchangedAreas(areasOf(restlessElements())), isPDF: api.isPDF(),
      };
    },
  };
  Object.defineProperty(globalThis, key, { value: Object.freeze(api) });
  api.begin();
})();
