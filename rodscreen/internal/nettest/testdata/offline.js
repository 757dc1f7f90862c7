onactivate = (event) => event.waitUntil(clients.claim());
onfetch = (event) => {
  if (!event.request.url.endsWith("/ask")) return;
  event.respondWith(fetch("/behind-worker").then(async (reply) => new Response(`worker says ${await reply.text()} ${Math.random()}`)));
};
