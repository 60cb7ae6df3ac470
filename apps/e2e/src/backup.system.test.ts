import { copyFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BRAKE_SUBJECT, ExportProblem, exportProblems, kinds, streams } from '@muster/contracts';
import { appendRecord } from '@muster/platform/store';
import { startHttpServer, startNats, tempDir } from '@muster/testing';
import { beforeAll, expect, it, vi } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { muster } from './support/muster.ts';
import { outputOf, patient, policy } from './support/repairs.ts';
import { manifest } from './support/scenarios.ts';
import { busOf, COLLECTIONS, latestOf, recordsIn } from './support/store.ts';

let fleet;
let file;
let admin;
let web;
const until = (holds) => vi.waitUntil(holds, { timeout: 60_000 });
const run = (line) => outputOf(fleet, line);

async function send(line, body = undefined, token = fleet.env.MUSTER_TOKEN) {
  const [method, path] = line.split(' ');
  const headers = { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) };
  const response = await fetch(fleet.url + path, { method, headers, body: body && JSON.stringify(body) });
  return response.json().catch(() => undefined);
}

const get = (path) => send(`GET /v1/namespaces/default/${path}`);
const SUBSCRIPTION = '/v1/namespaces/default/subscriptions/audit';
const pull = () => send(`POST ${SUBSCRIPTION}/pull`, { wait: '5s' });

beforeAll(async () => {
  const services = [
    'registration',
    'health-aggregation',
    'membership',
    'remediation',
    'incidents',
    'notifier',
    'gateway',
  ];
  fleet = await startFleet({ services, secured: true, env: { MUSTER_PEER_NETWORKS: '127.0.0.0/8' } });
  admin = fleet.secrets.flagsOf('admin');
  file = join(tempDir(), 'muster.backup');
  const receiver = await startHttpServer();
  const { port } = receiver;
  receiver.answerAll((body) => (body.includes('repair.started') ? 422 : 200));
  web = patient('web-1', 'web');
  const hook = { url: `http://127.0.0.1:${port}/`, secret: `whsec_${btoa('a secret that is for tests only')}` };
  await fleet.apply([
    manifest('WorkloadGroup', 'web', { template: { service: 'web', ports: { http: 8080 } } }),
    manifest('Workload', 'db-1', { service: 'db', address: '192.0.2.1' }, { labels: { app: 'db' } }),
    manifest('Workload', 'db-2', { service: 'db', address: '192.0.2.3' }),
    manifest('Maintenance', 'disk', { workloads: ['db-1'], reason: 'Replacing a disk' }),
    manifest('WeightOverride', 'db-1', { weight: 3 }),
    manifest('Mesh', 'prod', {}, { namespace: 'edge' }),
    manifest('MemberRoll', 'default', { members: ['shop'] }, { namespace: 'edge' }),
    manifest('MeshMember', 'default', { meshRef: { namespace: 'edge', name: 'prod' } }, { namespace: 'shop' }),
    manifest('Webhook', 'audit', { ...hook, events: {} }),
    policy('web'),
    manifest('ServicePolicy', 'db', { alertAfter: '0s', objective: '99.9%' }),
    manifest('Silence', 'db', { service: 'db', reason: 'Replacing a disk' }),
  ]);
  await send(`PUT ${SUBSCRIPTION}`, { service: 'web' });
  writeFileSync(web.path('down'), '');
  const workloads = [{ ...web.entry, group: 'web', address: '192.0.2.10' }];
  await Promise.all([fleet.startAgent({ name: 'vm-1', workloads }), run('delete workload db-2')]);
  await until(async () => (await get('remediations/web-1-1')).status.outcome === 'recovered');
  await Promise.all(
    [2, 3].map((n) => fleet.startAgent({ name: `vm-${n}`, workloads: [] }, { args: ['--advertise', `127.0.2.${n}`] })),
  );
  await until(async () => (await get('agents')).items.some(({ status }) => status.detection === 'peers'));
  await until(async () => (await get('incidents')).items.some(({ status }) => status.silencedBy === 'maintenance'));
  await until(async () => (await send('GET /v1/availability')).items.length > 0);
  await until(async () => (await get('webhooks/audit')).status.delivery?.setAside === 1);

  const bus = await busOf(fleet.nats.url, { credentials: fleet.secrets.credentialsOf('admin') });
  const problem = ExportProblem.create({ namespace: 'default', workload: 'db-1', bridge: 'consul-bridge.east' });
  await until(async () => {
    const { last_seq } = (await bus.manager.streams.info(streams.resources.name)).state;
    const data = ExportProblem.encode({ ...problem, system: 'Consul', message: 'Permission denied' });
    return appendRecord(bus, exportProblems.keyOf(problem), data, last_seq);
  });
});

/** With KEEP_FIXTURE, it keeps the file for store-format.test.ts. */
async function expectEveryKindOfRecord() {
  const nats = await startNats();
  expect(await muster(['restore', file, '--nats-url', nats.url])).toMatchObject({ code: 0 });
  const { [BRAKE_SUBJECT]: brake, ...latest } = latestOf(await recordsIn(await busOf(nats.url)));
  const missing = COLLECTIONS.filter(
    ({ prefix }) => ![BRAKE_SUBJECT, ...Object.keys(latest)].some((key) => key.startsWith(prefix)),
  );
  expect(missing.map(({ prefix }) => prefix)).toEqual([]);
  expect(brake.paused).toBe(true);
  expect(latest[kinds.Webhook.key('default', 'audit')].spec.secret).toMatch(/^whsec_/);

  const { KEEP_FIXTURE } = process.env;
  if (KEEP_FIXTURE === undefined) return;
  copyFileSync(file, `${KEEP_FIXTURE}.backup`);
  writeFileSync(`${KEEP_FIXTURE}.json`, `${JSON.stringify(latest, null, 2)}\n`);
}

it('brings back a lost store under running services and agents', async () => {
  const { receipt } = await pull();
  await send(`POST ${SUBSCRIPTION}/ack`, { receipt });
  const unacknowledged = await pull();
  const { token } = await send('POST /v1/tokens', { role: 'reader' });
  const [before, history] = [await get('workloads/db-1'), await get('workloads/web-1/history')];
  const { session } = (await get('agents/vm-1')).status;
  await run('repairs pause --reason upgrade');
  await run('repairs resume');

  const { code, stderr } = await fleet.muster(['backup', file, ...fleet.secrets.flagsOf('gateway')]);
  expect([code, stderr]).toEqual([2, expect.stringContaining('the file is for gateway; name admin/credentials.json')]);
  const backup = await fleet.muster(['backup', file, ...admin]);
  expect(backup).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Wrote \d+ records and 1 durable/) });
  expect(backup.stderr).toMatch(/^Reading: \d+ of \d+ records/);
  expect(statSync(file).mode & 0o777).toBe(0o600);

  await expectEveryKindOfRecord();

  const refused = await fleet.muster(['restore', file, ...admin]);
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringMatching(/is not empty \(.*Workload: 2.*--replace/)]);
  expect(await get('workloads/db-1')).toEqual(before);

  await fleet.nats.restart({ wipe: true });
  await expect.poll(() => get('workloads')).toEqual({ items: [] });
  await expect.poll(() => send('GET /v1/namespaces/muster-system/meshes/default')).toMatchObject({ kind: 'Mesh' });
  const undecided = await fleet.muster(['restore', file, ...admin]);
  expect([undecided.code, undecided.stderr]).toEqual([1, expect.stringMatching(/--tokens keep.*--tokens drop/)]);
  expect(await fleet.muster(['restore', file, '--tokens', 'keep', ...admin])).toMatchObject({ code: 0 });

  const { uid, resourceVersion } = before.metadata;
  await expect
    .poll(() => send('GET /v1/namespaces/default/workloads/db-1', undefined, token))
    .toMatchObject({ metadata: { uid }, spec: before.spec });
  // The gateway reads each stream anew in its own time, and answers 503 while it does.
  const epochOf = (version) => version.split('-')[0];
  await expect
    .poll(async () => epochOf((await get('workloads/db-1')).metadata.resourceVersion))
    .not.toBe(epochOf(resourceVersion));
  await expect.poll(() => get('workloads/web-1/history')).toEqual(history);
  await expect.poll(async () => (await pull()).event).toEqual(unacknowledged.event);

  // The agent's credential is back, and so is the agent. Its workload fails, and is repaired only after the resume.
  await expect.poll(async () => (await get('agents/vm-1')).status.session.epoch).not.toBe(session.epoch);
  writeFileSync(web.path('down'), '');
  await expect.poll(() => run('explain web-1')).toMatch(/dead[^]*all repairs are paused.*restored from a backup/);
  expect(web.runs()).toHaveLength(1);
  await fleet.service('remediation').ready();
  await fleet.apply(policy('web', { maxAttempts: 5, backoff: '0s' }));
  await run('repairs resume');
  await expect.poll(() => web.runs()).toHaveLength(2);
});
