import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HealthEvent, healthEvents } from '@muster/contracts';
import { send, tempDir } from '@muster/testing';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { expect, it, onTestFinished } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { outputOf, patient, policy } from './support/repairs.ts';
import { manifest } from './support/scenarios.ts';

async function connectTo({ nats }) {
  const connection = await connect({ servers: nats.url });
  onTestFinished(() => connection.close());
  return connection;
}

/** With the history of a workload that is long gone, to the last byte. */
async function fill(fleet) {
  const connection = await connectTo(fleet);
  const isStored = async (subject, data) => !(await connection.request(subject, data)).json().error;
  const old = HealthEvent.create({
    namespace: 'old',
    workload: 'w',
    state: 'removed',
    labels: { a: 'a'.repeat(2 ** 14) },
  });
  while (await isStored(healthEvents.keyOf(old), HealthEvent.encode(old)));
  for (let index = 0; await isStored(`muster.v1.resource.ballast._.${index}`); index++);
}

it.each([
  { limit: 'server', config: 'jetstream { max_file_store: 1MB }' },
  {
    limit: 'account',
    config: 'jetstream {}\naccounts { A { jetstream { max_file: 1MB }, users: [{ user: a }] } }\nno_auth_user: a',
  },
])("names the cause at the $limit's limit, and lets an admin pause repairs and free space", async ({ config }) => {
  const natsConfig = join(tempDir(), 'nats.conf');
  writeFileSync(natsConfig, config);
  const fleet = await startFleet({ natsConfig });
  const web = patient('web-1', 'web');
  await fleet.apply(policy('web'));
  await fleet.startAgent({ name: 'vm-1', workloads: [web.entry] });
  await expect.poll(() => fleet.health('web-1')?.state).toBe('healthy');

  await fill(fleet);
  writeFileSync(web.path('down'), '');
  const apply = () => fleet.apply(manifest('Workload', 'db-1', { address: '127.0.0.1' }));
  await expect(apply()).rejects.toThrow(/the store is full; free space with "muster trim"/);
  await fleet.service('registration').waitForLine(/"standing by"/);
  expect(fleet.service('registration').logs().at(-1).reason).toContain('the store is full');
  await expect.poll(() => apply().catch(String)).toContain('the store is full');
  const doctor = await fleet.muster(['doctor']);
  expect([doctor.code, doctor.stdout]).toEqual([
    1,
    expect.stringMatching(/^store +failing +it is full.*"muster trim"/ms),
  ]);

  await fleet.service('remediation').waitForLine(/"standing by"/);
  await outputOf(fleet, 'repairs pause --reason disk');
  expect(await outputOf(fleet, 'repairs status')).toMatch(/paused .*\(disk\)/);
  await fleet.service('remediation').stop();

  expect(await outputOf(fleet, 'trim')).toMatch(/^Freed 7\d\d(\.\d)? kB; the store now holds/);
  await fleet.service('remediation').restart();
  await fleet.service('remediation').waitForLine('"leading"');
  await expect.poll(() => outputOf(fleet, 'explain web-1')).toMatch(/dead[^]*all repairs are paused.*disk/);
  expect(web.runs()).toEqual([]);
  await expect.poll(() => apply().catch(String)).toBeUndefined();
  await outputOf(fleet, 'repairs resume');
  await expect.poll(() => web.runs()).toEqual(['restart']);
});

it("serves any number of reads, and starts a service, while users' consumers are at NATS's default limit", async () => {
  const fleet = await startFleet({ services: ['registration', 'health-aggregation', 'gateway'] });
  await fleet.apply(manifest('Workload', 'db-1', { address: '127.0.0.1' }));
  await expect.poll(() => fleet.health('db-1')).toBeDefined();
  const { consumers, streams } = await jetstreamManager(await connectTo(fleet));
  const count = async () => (await streams.info('MUSTER_HEALTH')).state.consumer_count;

  const before = await count();
  const read = () => send(fleet, 'GET /v1/namespaces/default/workloads/db-1/history');
  for (const { body } of await Promise.all(Array.from({ length: 20 }, read))) expect(body.items).toHaveLength(1);
  expect(await count()).toBe(before);

  const config = { ack_policy: 'none', mem_storage: true, inactive_threshold: 3600e9 };
  await Promise.all(Array.from({ length: 1000 }, () => consumers.add('MUSTER_HEALTH', config)));
  await fleet.startService('remediation');
  await outputOf(fleet, 'subscription create audit');
});
