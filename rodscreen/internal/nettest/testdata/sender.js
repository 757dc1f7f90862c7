(function send() {
  fetch("/tick/" + location.search.slice(1), { method: "POST", body: Date.now() }).then(() => setTimeout(send, 50));
})();
