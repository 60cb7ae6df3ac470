import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { streams } from '@muster/contracts';
import { MINUTE } from '@muster/contracts/core';
import { editMetadata, openStream } from '@muster/platform/store';
import { fakeClock, startHttpServer } from '@muster/testing';
import { expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { send, workloadsIn } from './support/http.ts';
import { busOf } from './support/store.ts';

/** What 0.1.0 itself wrote, by tools/write-store-fixture.ts. */
const FOLDER = join(import.meta.dirname, '../fixtures/0.1.0');
const { histories, posted, worked } = JSON.parse(readFileSync(join(FOLDER, 'meant.json'), 'utf8'));
const SERVICES = ['registration', 'health-aggregation', 'membership', 'remediation', 'gateway', 'notifier'];
const BASE = '/v1/namespaces/default';

const titleOf = ({ workload, revision }) => `${workload} ${revision}`;
const stored = Object.values(histories).flat().map(titleOf);
/** A day later a removed workload's history is purged, and a Webhook is told that it may have missed events. */
const writtenAt = Math.max(...Object.values(histories).flatMap((events) => events.map(({ time }) => Date.parse(time))));

async function unpackStore({ nats }) {
  await nats.stop();
  rmSync(join(nats.dataDir, 'jetstream'), { recursive: true, force: true });
  execFileSync('tar', ['-xzf', join(FOLDER, 'store.tar.gz'), '-C', nats.dataDir]);
  await nats.restart();
}

/** As a health-aggregation leaves it that is killed between two streams. */
async function unpackHalfMigrated(fleet) {
  await unpackStore(fleet);
  const bus = await busOf(fleet.nats.url);
  await openStream(bus, streams.journal);
  await editMetadata(bus, streams.health, (metadata) => ({ ...metadata, 'muster.format': '2' }));
}

async function restoreBackup(fleet) {
  expect(await fleet.muster(['restore', join(FOLDER, 'muster.backup')])).toMatchObject({ code: 0 });
}

async function pullAll(fleet, count) {
  const events = [];
  while (events.length < count) {
    const { event, receipt } = (await send(fleet, `POST ${BASE}/subscriptions/audit/pull`, {})).body;
    await send(fleet, `POST ${BASE}/subscriptions/audit/ack`, { receipt });
    events.push(event);
  }
  return events;
}

it.each([
  { name: 'store', open: unpackStore, isReset: false },
  { name: 'store, after a migration that broke off', open: unpackHalfMigrated, isReset: false },
  // A restore starts a new epoch, of which a Webhook is told.
  { name: 'backup', open: restoreBackup, isReset: true },
])("goes on from 0.1.0's $name", async ({ open, isReset }) => {
  const fleet = await startFleet({ services: [], clock: fakeClock({ now: writtenAt + MINUTE, isTicking: true }) });
  await open(fleet);
  await Promise.all(SERVICES.map((name) => fleet.startService(name)));
  const historyOf = async (name) => (await send(fleet, `GET ${BASE}/workloads/${name}/history`)).body.items;
  for (const [name, events] of Object.entries(histories))
    expect((await historyOf(name)).slice(0, events.length)).toMatchObject(events);

  await workloadsIn(fleet, 'default').set('web-1', 'failing');
  const latest = (await historyOf('web-1')).at(-1);
  expect(latest).toMatchObject({ state: 'unready', revision: histories['web-1'].length + 1 });
  const due = (done) => [...stored, titleOf(latest)].filter((title) => !done.includes(title)).sort();
  expect((await pullAll(fleet, due(worked).length)).map(titleOf).sort()).toEqual(due(worked));

  const receiver = await startHttpServer();
  const { spec } = (await send(fleet, `GET ${BASE}/webhooks/audit`)).body;
  await send(fleet, `PUT ${BASE}/webhooks/audit`, { spec: { ...spec, url: receiver.url } });
  const received = () => receiver.requests.map(({ body }) => JSON.parse(body));
  const titles = () => [...new Set(received().flatMap(({ data }) => (data.revision ? titleOf(data) : [])))].sort();
  await expect.poll(titles).toEqual(due(posted));
  expect(received().some(({ type }) => type === 'dev.muster.events.missed')).toBe(isReset);

  const bus = await busOf(fleet.nats.url);
  for (const stream of Object.values(streams)) expect((await openStream(bus, stream)).format).toBe(2);
});
