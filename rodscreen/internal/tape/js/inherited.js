// Marks the requests of a rebuilt page that follow from what it had scheduled or
// begun before it went live. Only those may be repeats of an undone write once
// someone has acted on the page. The mark is a function's name in their stack.
(page, replaying) => {
  const { apply } = Reflect;
  const { native, live } = page;
  // A debounce or a retry sets a timer or two more. A loop soon belongs to the new run.
  const generations = 3;

  // generation is 0 unless the running task is inherited, and grows with each timer that led to it.
  let generation = 0;

  // The generation lasts for the task with its microtasks, and so across an await.
  function enter(next) {
    if (replaying()) return;
    generation = next;
    const leave = () => {
      generation = 0;
    };
    if (native.later) native.later(leave, { priority: "user-blocking" });
    else native.timeout(leave);
  }

  function tabstepInherited(call, self, args) {
    return apply(call, self, args);
  }

  const mark = (callback, next = 1) =>
    function (...args) {
      enter(next);
      return tabstepInherited(callback, this, args);
    };

  // follow wraps a function that sends or waits. after carries the generation on to what follows.
  function follow(owner, name, after = (result) => result) {
    page.wrap(owner, name, (call, self, args) => {
      const current = replaying() ? 1 : generation;
      if (current === 0) return apply(call, self, args);
      return after(tabstepInherited(call, self, args), () => enter(current), self);
    });
  }
  const afterPromise = (promise, resume) => promise.finally(resume);
  follow(globalThis, "fetch", afterPromise);
  for (const name of ["json", "text"]) follow(Response.prototype, name, afterPromise);
  follow(globalThis.Navigator?.prototype, "sendBeacon");
  follow(globalThis.XMLHttpRequest?.prototype, "send", (_result, resume, request) => {
    const ended = () => {
      if (request.readyState !== request.DONE) return;
      request.removeEventListener("readystatechange", ended, true);
      resume();
    };
    request.addEventListener("readystatechange", ended, true);
  });

  let reported = false;
  for (const type of ["pointerdown", "keydown"]) {
    const noteInput = ({ isTrusted }) => {
      if (!isTrusted || replaying()) return;
      generation = 0;
      if (!reported) page.report({ input: true });
      reported = true;
    };
    globalThis.addEventListener(type, noteInput, { capture: true, passive: true });
  }

  function timer(repeats, callback, delay, args) {
    const inherits = !repeats && generation > 0 && generation < generations;
    return live.timer(repeats, inherits ? mark(callback, generation + 1) : callback, delay, args);
  }
  return { mark, source: { ...live, timer } };
}
