// For namespaces.system.test.ts: kills a prober, cuts two locations off from their target, and prints its states.
import { kinds } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import { Scope } from '@muster/platform/runtime';
import { Client } from '@muster/sdk/client';
import { waitFor } from '../benchmark.ts';
import { MUSTER_BIN, startNats, startService } from '../processes.ts';
import { enterOwnNetwork, HUB, NetworkHost } from './network.ts';

enterOwnNetwork();
const scope = new Scope(console.error);
const { url: natsUrl } = await startNats(scope, 'default', HUB);
const [gateway] = await Promise.all([
  startService(scope, 'gateway', natsUrl),
  ...['registration', 'health-aggregation'].map((name) => startService(scope, name, natsUrl)),
]);
const start = (number: number): Promise<NetworkHost> => NetworkHost.start(scope, number);
const [target, east, west, north] = await Promise.all([start(0), start(1), start(2), start(3)]);
target.spawn([
  process.execPath,
  '--eval',
  "require('node:net').createServer((socket) => socket.on('error', () => {})).listen(5432)",
]);
const [doomed] = Object.entries({ west, east, north })
  .concat([['west', west]])
  .map(([location, host]) =>
    host.spawn([
      process.execPath,
      MUSTER_BIN,
      'serve',
      'prober',
      '--location',
      location,
      '--allow',
      target.address,
      '--nats-url',
      natsUrl,
    ]),
  );

const client = new Client(gateway);
const name = { namespace: 'default', name: 'db' };
const checks = [{ name: 'up', tcpSocket: { port: 5432 }, periodSeconds: 0.2 }];
await client.apply(kinds.Workload, name, {
  spec: { address: target.address, probeFrom: { locations: ['east', 'west', 'north'] }, checks },
});
const untilFrom = (status: string, count: number): Promise<void> =>
  waitFor(
    `${count} locations to be ${status}`,
    async () => (await client.explain(name)).probing?.results.filter((each) => each.status === status).length === count,
    { limitMs: 60 * SECOND, pauseMs: 100 },
  );
await untilFrom('passing', 3);
const { length: since } = await client.history(name);
doomed?.signal('SIGKILL');
for (const [index, host] of [east, west].entries()) {
  host.cutFrom(target.address);
  await untilFrom('failing', index + 1);
}
console.log(JSON.stringify((await client.history(name)).slice(since - 1).map(({ state }) => state)));
await scope.end();
