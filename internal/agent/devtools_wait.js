(async () => {
  for (const deadline = Date.now() + TIMEOUT; Date.now() < deadline; ) {
    if (await (EXPRESSION)) return true;
    await new Promise((resume) => setTimeout(resume, 50));
  }
  throw new Error("the expression did not become true");
})()
