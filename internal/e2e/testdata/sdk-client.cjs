// Calls web_use through the TypeScript MCP SDK: a line of arguments in, a line of result out.
// Usage: node sdk-client.cjs SDK_FOLDER (URL | COMMAND ARGUMENT...)
const [sdk, target, ...args] = process.argv.slice(2);
const load = (name) => require(`${sdk}/dist/cjs/client/${name}.js`);

const transport = target.startsWith("http://")
  ? new (load("streamableHttp").StreamableHTTPClientTransport)(new URL(target), {
      requestInit: { headers: { Authorization: `Bearer ${process.env.TABSTEP_MCP_TOKEN}` } },
    })
  : new (load("stdio").StdioClientTransport)({ command: target, args, env: process.env });

(async () => {
  const client = new (load("index").Client)({ name: "typescript-sdk", version: "1" });
  await client.connect(transport);
  await client.listTools();
  for await (const line of require("node:readline").createInterface({ input: process.stdin })) {
    const options = { onprogress() {}, resetTimeoutOnProgress: true };
    console.log(JSON.stringify(await client.callTool({ name: "web_use", arguments: JSON.parse(line) }, undefined, options)));
  }
  await client.close();
})();
