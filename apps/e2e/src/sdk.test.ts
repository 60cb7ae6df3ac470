import { kinds } from '@muster/contracts';
import { MINUTE } from '@muster/contracts/core';
import { onCleanup, tempDir } from '@muster/testing';
import { beforeAll, expect, it, vi } from 'vitest';
import { range, revisionsIn, stopper } from './support/events.ts';
import { manifest, stateOf } from './support/scenarios.ts';
import { startSdkFleet } from './support/sdk.ts';

let fleet, as;
beforeAll(async () => {
  ({ fleet, as } = await startSdkFleet());
});

async function register(name, options = {}, client = as('agent')) {
  const registration = await client.register({ name, address: '127.0.0.1', dataDir: tempDir(), ...options });
  onCleanup(() => registration.close());
  return registration;
}

const check = (run, rest = {}) => ({ run, periodSeconds: 3600, timeoutSeconds: 30, failureThreshold: 1, ...rest });

it('gives a durable subscriber all of 1,000 changes that it was down for, in order for each workload', async () => {
  const names = range(1, 10).map((i) => `busy-${i}`);
  const isUp = Object.fromEntries(names.map((name) => [name, true]));
  const agents = await Promise.all(
    names.map((name) => register(name, { service: 'busy', checks: { up: check(() => isUp[name]) } })),
  );
  for (const name of names)
    await expect.poll(() => fleet.health(name)).toMatchObject({ state: 'healthy', mesh: 'muster-system/default' });
  const where = { namespace: 'default', service: 'busy' };
  await as('operator').createSubscription('audit', where);
  async function take(count) {
    const [events, stop] = [[], stopper()];
    const handle = (event, { gap }) => events.push({ ...event, gap }) === count && stop.abort();
    await as('worker').subscribe('audit', handle, { ...where, signal: stop.signal });
    return events;
  }
  const before = await take(10);

  await Promise.all(
    names.map(async (name, i) => {
      for (let change = 0; change < 100; change++) {
        isUp[name] = !isUp[name];
        await agents[i].checkNow();
        await vi.waitUntil(() => fleet.health(name).routable === isUp[name], { interval: 5, timeout: MINUTE });
        expect(fleet.health(name).state).toBe(isUp[name] ? 'healthy' : 'unready');
      }
    }),
  );
  const after = await take(1000);
  const want = before.map(({ workload, revision }) => [workload, range(revision + 1, revision + 100)]);
  expect(revisionsIn(after)).toEqual(Object.fromEntries(want));
  expect(after.filter(({ gap }) => gap)).toEqual([]);
});

it('lets an operator make subscriptions and their workers read them, each in its own namespaces', async () => {
  await as('admin').createSubscription('foreign', { namespace: 'shop' });
  await as('admin').createSubscription('everything');
  const refused = [
    as('reader').createSubscription('mine', { namespace: 'default' }),
    as('reader').deleteSubscription('audit', { namespace: 'default' }),
    as('reader').subscribe('audit', () => undefined, { namespace: 'default' }),
    as('worker').subscribe('foreign', () => undefined, { namespace: 'shop' }),
    as('worker').subscribe('everything', () => undefined),
    as('operator').createSubscription('wide'),
  ];
  expect((await Promise.allSettled(refused)).map(({ reason }) => reason?.code)).toEqual(refused.map(() => 'forbidden'));
  expect((await as('reader').listSubscriptions()).filter(({ namespace }) => namespace !== 'default')).toEqual([]);
  expect(fleet.service('gateway').lines.filter((line) => /\/(pull|ack)"/.test(line))).toEqual([]);
});

it('runs checks as functions, and a view and the totals follow', async () => {
  let result = () => undefined;
  const totals = fleet.spawnMuster(['watch', '--totals', '--service', 'shop']);
  await totals.waitForLine('No services to show yet');
  const checks = { db: check(() => result()), lead: check(() => true, { setsTag: 'primary' }) };
  const first = await register('shop-1', { service: 'shop', checks });
  await register('shop-2', { service: 'shop', weight: 0 });
  let seen;
  const onChange = ({ instances }) => (seen = instances.map(({ workload, state }) => `${workload} ${state}`));
  const view = await as('reader').viewService('shop', { onChange, signal: stopper().signal });
  await expect.poll(() => seen).toEqual(['shop-1 healthy']);
  await expect.poll(() => view.pick().tags).toEqual(['primary']);
  await totals.waitForLine(/default\/shop +1\/2 get traffic +2 healthy$/);

  result = async () => ({ warning: 'slow' });
  await first.checkNow();
  await expect.poll(() => seen).toEqual(['shop-1 degraded']);
  result = () => JSON.parse('not JSON');
  await first.checkNow();
  await expect.poll(() => view.pick()).toBeUndefined();
  await expect.poll(() => fleet.health('shop-1').reason).toMatch(/^db: .*not valid JSON/);
  await totals.waitForLine(/0\/2 get traffic +1 healthy, 1 unready$/);
  await first.close();
  await stateOf(fleet, 'shop-1').toBe('removed');
});

it('keeps its secret for the next process, and does not remove that one when it closes', async () => {
  const dataDir = tempDir();
  const old = await register('rolling', { dataDir });
  const next = await register('rolling', { dataDir, labels: { release: 'next' } }, as('none'));
  await old.close();
  const { metadata } = await fleet.client().get(kinds.Workload, { namespace: 'default', name: 'rolling' });
  expect(metadata.labels).toEqual({ release: 'next' });
  expect([old.problem, next.problem]).toEqual(['it is closed', undefined]);
});

it('says why it cannot register', async () => {
  await fleet.apply(manifest('Workload', 'taken', { address: '127.0.0.1' }));
  await expect(register('taken')).rejects.toMatchObject({
    code: 'conflict',
    message: expect.stringContaining('manifest'),
  });
  await expect(register('Bad Name')).rejects.toThrow(/^name: /);
  await expect(register('a', { checks: { db: check(() => true, { periodSeconds: 0 }) } })).rejects.toThrow(
    /^checks\.db\.periodSeconds: /,
  );
  await expect(register('a', { checks: { db: {} } })).rejects.toThrow(/^checks\.db: has nothing to run/);
  await expect(register('a', { waitSeconds: 0.1 }, as('reader'))).rejects.toThrow(
    'cannot register default/a: not connected',
  );
  const patient = await register('a', { waitSeconds: 0 }, as('reader'));
  await expect.poll(() => patient.problem).toContain('give an agent a valid join token');
});
