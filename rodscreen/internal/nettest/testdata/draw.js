const draw = () => [Math.random(), crypto.randomUUID(), crypto.getRandomValues(new Uint32Array(2)), new Date().toISOString(), performance.now()].join(" ");
if (!globalThis.document) postMessage(draw());
