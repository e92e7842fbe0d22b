// Runs conformance scenarios: node conformance.js PORT TOKEN OUTPUT_FOLDER VERSION:SCENARIO...
// The suite cannot send a token, so it talks to a relay that adds one and changes nothing else.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import { fileURLToPath } from 'node:url';

const [port, token, output, ...scenarios] = process.argv.slice(2);
const suite = fileURLToPath(new URL('node_modules/.bin/conformance', import.meta.url));

const relay = http.createServer((request, response) => {
  const headers = [...request.rawHeaders, 'Authorization', `Bearer ${token}`];
  const options = { host: '127.0.0.1', port, path: request.url, method: request.method, headers };
  const forward = http.request(options, (reply) => {
    response.writeHead(reply.statusCode, reply.rawHeaders);
    reply.pipe(response);
  });
  forward.on('error', () => response.destroy());
  request.pipe(forward);
});
await once(relay.listen(0, '127.0.0.1'), 'listening');

for (const [version, scenario] of scenarios.map((each) => each.split(':'))) {
  const child = execFile(process.execPath, [
    suite, 'server', '--url', `http://127.0.0.1:${relay.address().port}/mcp`,
    '--spec-version', version, '--scenario', scenario, '--output-dir', output]);
  await once(child, 'exit');
}
relay.closeAllConnections();
relay.close();
