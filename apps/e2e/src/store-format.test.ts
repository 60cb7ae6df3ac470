import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { allKinds, BRAKE_SUBJECT, namesIn } from '@muster/contracts';
import { expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { send } from './support/http.ts';
import { busOf, COLLECTIONS, latestOf, recordsIn } from './support/store.ts';

/** What earlier releases stored, and what it meant. A file there is never changed: see CONTRIBUTING.md. */
const FOLDER = join(import.meta.dirname, '../fixtures');
const fixtures = readdirSync(FOLDER)
  .filter((file) => file.endsWith('.backup'))
  .map((file) => ({ file, meant: JSON.parse(readFileSync(join(FOLDER, file.replace(/backup$/, 'json')), 'utf8')) }));

it('has every kind of record in a fixture', () => {
  const keys = [BRAKE_SUBJECT, ...fixtures.flatMap(({ meant }) => Object.keys(meant))];
  expect(
    COLLECTIONS.map(({ prefix }) => prefix).filter((prefix) => !keys.some((key) => key.startsWith(prefix))),
  ).toEqual([]);
});

it.each(fixtures)('opens $file', async ({ file, meant }) => {
  const fleet = await startFleet({ services: [] });
  expect(await fleet.muster(['restore', join(FOLDER, file)])).toMatchObject({ code: 0 });
  const latest = latestOf(await recordsIn(await busOf(fleet.nats.url)));
  // A restore gives each Webhook's place in the sequences of the new store.
  for (const record of Object.values(meant))
    if (record?.cursors) record.cursors = record.cursors.map(({ stream }) => ({ stream }));
  expect(latest).toMatchObject(meant);
  for (const [key, record] of Object.entries(latest).filter(([, record]) => record !== null)) {
    expect(COLLECTIONS.find(({ prefix }) => key.startsWith(prefix)).keyOf(record)).toBe(key);
  }

  const services = ['registration', 'health-aggregation', 'membership', 'remediation', 'gateway'];
  await Promise.all(services.map((name) => fleet.startService(name)));
  for (const kind of allKinds.filter(({ appliable }) => appliable)) {
    for (const key of Object.keys(meant).filter((key) => key.startsWith(kind.prefix) && meant[key] !== null)) {
      const { namespace, name } = namesIn(key);
      const { body } = await send(
        fleet,
        `GET /v1/${kind.namespaced ? `namespaces/${namespace}/` : ''}${kind.plural}/${name}`,
      );
      expect(body.metadata, key).toMatchObject({ uid: meant[key].metadata.uid });
    }
  }
  expect((await send(fleet, 'GET /v1/subscriptions')).body.items).toMatchObject([{ name: 'audit', service: 'web' }]);
  expect(services.flatMap((name) => fleet.service(name).logs()).filter(({ level }) => level === 'error')).toEqual([]);
});
