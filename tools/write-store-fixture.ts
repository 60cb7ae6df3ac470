// Has a release's own command write a store and a backup, for apps/e2e/src/released-store.system.test.ts.
// Usage: npx tsx tools/write-store-fixture.ts RELEASE/dist/muster.js apps/e2e/fixtures/NAME
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { spawnTethered } from '@muster/platform/process';
import { Scope } from '@muster/platform/runtime';
import { waitFor } from './bench/benchmark.ts';
import { scratchDir } from './bench/processes.ts';

const [command = '', folder = ''] = process.argv.slice(2);
const WORKLOADS = ['web-1', 'web-2', 'web-3'];

type Event = Readonly<{ workload: string; revision: number }>;
const titleOf = ({ workload, revision }: Event): string => `${workload} ${revision}`;

const scope = new Scope(console.error);
const dataDir = await scratchDir(scope);
let isUp = false;
const dev = spawnTethered(process.execPath, [command, 'dev', '--port', '0', '--data-dir', dataDir], {
  onLine: (line) => (isUp ||= line.includes('Try these')),
});
await waitFor('muster dev', () => isUp);
const { gateway, nats } = JSON.parse(readFileSync(join(dataDir, 'endpoints.json'), 'utf8')) as Record<string, string>;

async function send<T>(method: string, path: string, body?: object): Promise<T> {
  const content = body && { headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
  const response = await fetch(`${gateway ?? ''}/v1/namespaces/default/${path}`, { method, ...content });
  if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
  return (response.status === 204 ? undefined : await response.json()) as T;
}

const historyOf = async (workload: string): Promise<Event[]> =>
  (await send<{ items: Event[] }>('GET', `workloads/${workload}/history`)).items;

async function flap(times: number): Promise<void> {
  for (let change = 0; change < 2 * times; change++) {
    const result = { status: change % 2 === 0 ? 'failing' : 'passing', role: 'readiness' };
    for (const workload of WORKLOADS) await send('PUT', `workloads/${workload}/checks/deploy`, result);
  }
}

const posted: string[] = [];
let isReceiving = true;
const receiver = createServer((request, response) => {
  void request.toArray().then((chunks) => {
    if (isReceiving) posted.push(titleOf((JSON.parse(chunks.join('')) as { data: Event }).data));
    response.writeHead(isReceiving ? 200 : 503).end();
  });
}).listen(0, '127.0.0.1');
await once(receiver, 'listening');

const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/`;
const secret = `whsec_${btoa('a secret that is for tests only')}`;
await send('PUT', 'webhooks/audit', { spec: { url, secret, events: { types: ['health'] } } });
await send('PUT', 'subscriptions/audit', {});
for (const workload of WORKLOADS)
  await send('PUT', `workloads/${workload}`, { spec: { service: 'web', address: '192.0.2.1' } });
await flap(2);
const countEvents = async (): Promise<number> => (await Promise.all(WORKLOADS.map(historyOf))).flat().length;
await waitFor('the webhook', async () => posted.length === (await countEvents()));
isReceiving = false;
await flap(2);
await send('DELETE', 'workloads/web-3');

const worked: string[] = [];
while (worked.length < 7) {
  const { event, receipt } = await send<{ event: Event; receipt: string }>('POST', 'subscriptions/audit/pull', {});
  await send('POST', 'subscriptions/audit/ack', { receipt });
  worked.push(titleOf(event));
}
// The notifier stores its progress only now and then.
await scope.sleep(5000);

mkdirSync(folder, { recursive: true });
const histories = Object.fromEntries(
  await Promise.all(WORKLOADS.map(async (name) => [name, await historyOf(name)] as const)),
);
writeFileSync(join(folder, 'meant.json'), `${JSON.stringify({ histories, posted, worked })}\n`);
execFileSync(process.execPath, [command, 'backup', join(folder, 'muster.backup'), '--nats-url', nats ?? '']);
await dev.stop();
receiver.close();
execFileSync('tar', [
  '-czf',
  join(folder, 'store.tar.gz'),
  '--owner=0',
  '--group=0',
  '-C',
  join(dataDir, 'nats'),
  'jetstream',
]);
await scope.end();
