const first = Math.random();
onmessage = () => postMessage(`${first} ${Math.random()}`);
