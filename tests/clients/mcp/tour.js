// Uses the tool through an official client: node tour.js PACKAGE_AND_GENERATION
// TARGET is {url, token} or {command, args}. The test beside this file watches the slow query.
import assert from 'node:assert/strict';
import { once } from 'node:events';

const target = JSON.parse(process.env.TARGET);
const flavour = process.argv[2];
const info = { name: 'tour', version: '1' };

async function load() {
  if (flavour === 'sdk') {
    const parts = ['index', 'stdio', 'streamableHttp'].map(
      (part) => import(`@modelcontextprotocol/sdk/client/${part}.js`));
    return Object.assign({}, ...await Promise.all(parts));
  }
  return { ...await import('@modelcontextprotocol/client'),
           ...await import('@modelcontextprotocol/client/stdio') };
}

const { Client, StdioClientTransport, StreamableHTTPClientTransport } = await load();
const modes = { 'client-auto': 'auto', 'client-stateless': { pin: '2026-07-28' } };
const client = new Client(info, flavour in modes ? { versionNegotiation: { mode: modes[flavour] } } : {});
const errors = [];
client.onerror = (error) => errors.push(error);
await client.connect(target.url
  ? new StreamableHTTPClientTransport(
    new URL(target.url), { requestInit: { headers: { Authorization: `Bearer ${target.token}` } } })
  : new StdioClientTransport({ ...target, env: process.env }));
if (flavour !== 'sdk') {
  assert.equal(client.getNegotiatedProtocolVersion(), flavour in modes ? '2026-07-28' : '2025-11-25');
}

function execute(args, options) {
  const call = { name: 'execute', arguments: args };
  return flavour === 'sdk' ? client.callTool(call, undefined, options) : client.callTool(call, options);
}

const query = (sql, params) => execute({ action: 'query', sql, params });

// From here on, the client checks each result against the tool's output schema.
const { tools } = await client.listTools();
assert.deepEqual(tools.map((tool) => [tool.name, tool.annotations.readOnlyHint]), [['execute', true]]);

const exact = await query('SELECT id, amount, 18446744073709551615, ? FROM orders WHERE id = ?', ['é\0😀', 2]);
assert.deepEqual(exact.structuredContent.rows, [[2, '2.50', '18446744073709551615', 'é\0😀']]);
assert.deepEqual(JSON.parse(exact.content[0].text), exact.structuredContent);
assert.equal((await query('SELECT id FROM orders')).structuredContent.evidence_status, 'PARTIAL_EVIDENCE');

const refused = await query('DELETE FROM orders');
assert.deepEqual([refused.isError, refused.structuredContent.error.code], [true, 'REFUSED']);
await assert.rejects(execute({ action: 'write' }), { code: -32602 });

const schema = await execute({ action: 'schema', table: 'orders' });
assert.deepEqual(schema.structuredContent.tables[0].primary_key, ['id']);

const stop = new AbortController();
const slow = execute({ action: 'query', sql: process.env.SLOW_SQL }, { signal: stop.signal });
const many = await Promise.all([...Array(30).keys()].map(
  (n) => query('SELECT id FROM orders WHERE id = ?', [n + 1])));
many.forEach((result, n) => assert.deepEqual(result.structuredContent.rows, [[n + 1]]));

await once(process.stdin, 'data');
stop.abort();
await assert.rejects(slow);
process.stdin.resume();
await once(process.stdin, 'end');

assert.deepEqual((await query('SELECT COUNT(*) FROM orders')).structuredContent.rows, [[500]]);
assert.deepEqual(errors, []);
await client.close();
