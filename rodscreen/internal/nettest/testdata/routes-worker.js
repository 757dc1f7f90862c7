const query = new URLSearchParams(location.search);
fetch(query.get("to") + query.get("as")).catch(() => {});
if (query.get("as") === "worker") {
  const socket = new WebSocket(query.get("to") + "socket/worker");
  socket.onopen = socket.onerror = () => postMessage("tried");
}
