// The demo's workload, a program of its own: an HTTP server that prints its port.
// With --flaky, /ready fails now and then. With --crash-after, it exits so many milliseconds after its first check.
// With --needs, /ready fails while the server on that port does not answer.
import { createServer, get } from 'node:http';
import type { AddressInfo } from 'node:net';
import { parseArgs } from 'node:util';
import { SECOND } from '@muster/contracts/core';

const FIRST_FAILURE_MS = 3 * SECOND;
const FAILURE_MS = 3 * SECOND;
const CYCLE_MS = 15 * SECOND;

const { values: flags } = parseArgs({
  options: {
    host: { type: 'string', default: '127.0.0.1' },
    port: { type: 'string', default: '0' },
    flaky: { type: 'boolean', default: false },
    'crash-after': { type: 'string' },
    needs: { type: 'string' },
  },
});

let firstAskedAt: number | undefined;

/** Time counts from the first check, so that the first failure is seen however long the agent took to start. */
function isReady(): boolean {
  const crashAfter = flags['crash-after'];
  if (firstAskedAt === undefined && crashAfter !== undefined) setTimeout(() => process.exit(1), Number(crashAfter));
  firstAskedAt ??= performance.now();
  const sinceFirstFailure = performance.now() - firstAskedAt - FIRST_FAILURE_MS;
  return !flags.flaky || sinceFirstFailure < 0 || sinceFirstFailure % CYCLE_MS >= FAILURE_MS;
}

const server = createServer((request, response) => {
  if (request.url !== '/ready') response.end(`Hello from Muster's demo, on port ${request.socket.localPort ?? 0}.\n`);
  else if (flags.needs !== undefined)
    get(`http://${flags.host}:${flags.needs}/`, { agent: false }, (answer) => answer.pipe(response)).on('error', () =>
      response.writeHead(503).end('the api does not answer\n'),
    );
  else if (isReady()) response.end('ready\n');
  else response.writeHead(503).end('too busy\n');
});
server.listen(Number(flags.port), flags.host, () => console.log((server.address() as AddressInfo).port));
