// Measures one MCP server through the official client, and prints the figures as JSON.
// Its argument is {command, args, url, token, tool, pid, calls: {name: [arguments, expected text]}, seconds}.
// With a `url` the server is already running; without one, the client starts it on stdio.
import { readFileSync } from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

const plan = JSON.parse(process.argv[2]);
const client = new Client({ name: 'benchmark', version: '1' });
const transport = plan.url
  ? new StreamableHTTPClientTransport(
    new URL(plan.url), { requestInit: { headers: { Authorization: `Bearer ${plan.token}` } } })
  : new StdioClientTransport({ command: plan.command, args: plan.args, env: process.env, stderr: 'ignore' });

async function call([args, expected]) {
  const result = await client.callTool({ name: plan.tool, arguments: args });
  if (result.isError || !result.content[0].text.includes(expected)) throw new Error(JSON.stringify(result));
}

async function repeat(what, seconds) {
  const start = performance.now();
  let count = 0;
  for (; performance.now() - start < seconds * 1000; count++) await call(what);
  return { count, rate: count / (performance.now() - start) * 1000 };
}

const procFile = (name) => readFileSync(`/proc/${plan.pid ?? transport.pid}/${name}`, 'utf8');

function cpuMicroseconds() {
  const [user, system] = procFile('stat').split(') ')[1].split(' ').slice(11, 13);
  return (Number(user) + Number(system)) * 10000;
}

const figures = {};
const start = performance.now();
await client.connect(transport);
await call(Object.values(plan.calls)[0]);
figures.first_ms = performance.now() - start;

await client.listTools();
for (const [name, what] of Object.entries(plan.calls)) {
  await repeat(what, plan.seconds / 2);
  const before = cpuMicroseconds();
  const ownBefore = process.cpuUsage();
  const { count, rate } = await repeat(what, plan.seconds);
  const own = process.cpuUsage(ownBefore);
  figures[name] = rate;
  figures[`${name} client cpu`] = (own.user + own.system) / count;
  figures[`${name} cpu`] = (cpuMicroseconds() - before) / count;
}
figures.megabytes = Number(procFile('status').match(/VmHWM:\s*(\d+)/)[1]) / 1024;
await client.close();
console.log(JSON.stringify(figures));
