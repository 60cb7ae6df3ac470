import { RemediationPolicy } from '@muster/contracts';
import { formatTime } from '@muster/contracts/core';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { World } from './test/world.ts';

const shop = (more = {}) =>
  new World(
    { web: ['api'], api: ['db'], ...more },
    { 'db-1': {}, 'api-1': {}, 'web-1': { labels: { app: 'web' } }, 'web-2': {}, 'mail-1': {} },
  );

const setAll = (world, state, ...names) => names.reduce((each, name) => each.set(name, state), world);
const fail = (world, ...names) => setAll(world, 'dead', ...names);
const mend = (world, ...names) => setAll(world, 'healthy', ...names);
const lose = (world, ...names) => setAll(world, 'unknown', ...names);
const WEB = ['web-1', 'web-2'];

function stuck(world, condition) {
  const conditions = [{ ...condition, since: formatTime(world.now * 1000) }];
  const status = { conditions, cases: [{ workload: 'web-1' }] };
  world.repairPolicies = [RemediationPolicy.create({ metadata: { namespace: 'default', name: 'restart' }, status })];
  return world.restart();
}
const EXHAUSTED = { type: 'Exhausted', status: 'True' };
const OVER_BUDGET = { type: 'RemediationAllowed', status: 'False', reason: 'TooManyUnhealthy' };

const racks = () =>
  new World(
    { web: ['db'] },
    {
      ...{ 'db-1': { agent: 'a', locality: 'eu/1/r1' }, 'cache-1': { agent: 'a', locality: 'eu/1/r1' } },
      ...{
        'mail-1': { agent: 'b', locality: 'eu/1/r2' },
        'mail-2': { agent: 'c', locality: 'eu/2' },
        'web-1': { agent: 'd', locality: 'eu/2' },
      },
    },
  );

const pair = (minHealthy) =>
  new World({ db: { minHealthy } }, { 'db-1': { agent: 'a' }, 'cache-1': { agent: 'a' }, 'db-2': {}, 'web-1': {} });

it.each([
  ['a short outage', () => mend(fail(shop(), 'mail-1').wait(29), 'mail-1').wait(99), []],
  ['a service without a policy', () => fail(shop(), 'mail-1').wait(30), ['mail open']],
  ['one instance of two', () => fail(shop(), 'web-1').wait(99), []],
  [
    'one of two, where all are needed',
    () => fail(shop({ web: { minHealthy: '51%' } }), 'web-1').wait(30),
    ['web open'],
  ],
  ['a service that needs none', () => fail(shop({ mail: { minHealthy: '0' } }), 'mail-1').wait(99), []],
  ['a policy for a service with no instances', () => shop({ queue: [] }).wait(30), ['queue open']],
  ['a chain', () => fail(shop(), 'db-1', 'api-1', ...WEB).wait(30), ['db+api+web open']],
  ['a chain with a healthy link', () => fail(shop(), 'db-1', ...WEB).wait(30), ['db+web open']],
  ['two causes', () => fail(shop(), 'db-1', 'mail-1').wait(30), ['db open', 'mail open']],
  ['a cause that is noticed late', () => fail(fail(shop(), ...WEB).wait(20), 'db-1').wait(10), ['db+web open']],
  [
    'a cause that is noticed after the page',
    () => fail(fail(shop(), ...WEB).wait(40), 'db-1').wait(30),
    ['db+web open'],
  ],
  [
    'a cause that is noticed after two pages',
    () => fail(fail(shop({ mail: ['db'] }), 'mail-1', ...WEB).wait(40), 'db-1').wait(30),
    ['db+mail+web open', 'mail merged'],
  ],
  [
    'a blip under an open incident',
    () => mend(fail(fail(shop(), ...WEB).wait(40), 'db-1').wait(5), 'db-1').wait(99),
    ['web open'],
  ],
  [
    'a new cause under an old incident',
    () => fail(fail(shop(), ...WEB).wait(3600), 'db-1').wait(30),
    ['web open', 'db open'],
  ],
  ['a recovery that has yet to hold', () => mend(fail(shop(), 'db-1').wait(30), 'db-1').wait(29), ['db recovering']],
  [
    'flapping',
    () => mend(fail(mend(fail(shop(), 'db-1').wait(30), 'db-1').wait(20), 'db-1').wait(1), 'db-1').wait(30),
    ['db resolved'],
  ],
  [
    'a slow follower',
    () => mend(mend(fail(shop(), 'db-1', 'api-1').wait(60), 'db-1').wait(20), 'api-1').wait(99),
    ['db+api resolved'],
  ],
  [
    'one that stays down',
    () => mend(fail(shop(), 'db-1', 'api-1', ...WEB).wait(60), 'db-1').wait(30),
    ['db+api+web resolved', 'api+web open'],
  ],
  ['a cycle', () => fail(shop({ db: ['api'] }), 'db-1', 'api-1').wait(30), ['api open', 'db open']],
  ['an unknown dependency', () => fail(shop({ mail: ['typo'] }), 'mail-1').wait(30), ['mail open']],
  ['a restart before the page', () => fail(fail(shop(), 'web-1').wait(99), 'web-2').wait(20).restart().wait(9), []],
  ['a restart after the page', () => fail(shop(), 'db-1', 'api-1').wait(30).restart().wait(99), ['db+api open']],
  ['a silence', () => fail(shop(), 'db-1', 'api-1').silence({ service: 'db' }, 100).wait(99), ['db+api open (silent)']],
  ['the end of a silence', () => fail(shop(), 'db-1').silence({ service: 'db' }, 100).wait(100), ['db open']],
  [
    'a silence of half the casualties',
    () =>
      fail(shop(), ...WEB)
        .silence({ selector: { matchLabels: { app: 'web' } } }, 100)
        .wait(30),
    ['web open'],
  ],
  ['a maintenance', () => shop().set('db-1', 'maintenance').wait(99), ['db open (silent)']],
  ['a failure beside a maintenance', () => fail(shop().set('web-1', 'maintenance'), 'web-2').wait(30), ['web open']],
  [
    'a maintenance under a page',
    () => fail(shop(), 'api-1').wait(30).set('db-1', 'maintenance').wait(99),
    ['api open', 'db open (silent)'],
  ],
  ['a lost host', () => fail(lose(racks(), 'db-1', 'cache-1'), 'web-1').wait(30), ['host:a+cache+db+web open']],
  ['a lost host that takes nothing down', () => lose(racks(), 'mail-1').wait(30), ['host:b open']],
  ['a lost zone', () => lose(racks(), 'db-1', 'cache-1', 'mail-1').wait(30), ['zone:eu/1+cache+db open']],
  [
    'a zone whose hosts return one by one',
    () => mend(mend(lose(racks(), 'mail-2', 'web-1').wait(30), 'web-1').wait(20), 'mail-2').wait(99),
    ['zone:eu/2+web resolved'],
  ],
  [
    'the cleanup of a last instance',
    () => lose(shop(), 'mail-1').wait(10).set('mail-1', 'removed').wait(3000),
    ['mail open'],
  ],
  [
    'the cleanup of a last instance on a host that stays lost',
    () => lose(racks(), 'db-1', 'cache-1').wait(40).set('db-1', 'removed').wait(99),
    ['host:a+cache+db open'],
  ],
  [
    'the cleanup of one instance that a service needed',
    () => lose(pair('2'), 'db-1', 'cache-1').wait(40).set('db-1', 'removed').wait(99),
    ['host:a+cache+db open'],
  ],
  [
    'a failure some time after a cleanup',
    () => fail(lose(pair('1'), 'db-1', 'cache-1').wait(40).set('db-1', 'removed').wait(9), 'db-2').wait(30),
    ['host:a+cache open', 'db open'],
  ],
  ['a service that is retired', () => fail(shop(), 'mail-1').wait(10).set('mail-1', 'removed').wait(99), []],
  ['a policy that gives up', () => stuck(fail(shop(), 'web-1'), EXHAUSTED).wait(2), ['repairs-exhausted:restart open']],
  ['one that gives up in an outage', () => stuck(fail(shop(), ...WEB).wait(30), EXHAUSTED).wait(99), ['web open']],
  [
    'a budget that is shut as an outage ends',
    () => mend(stuck(fail(shop(), ...WEB), OVER_BUDGET).wait(99), 'web-2').wait(29),
    ['web recovering'],
  ],
  ['a shut budget', () => stuck(fail(shop(), 'web-1'), OVER_BUDGET).wait(30), ['repairs-stopped:restart open']],
  [
    'two parts of Muster',
    () =>
      Object.assign(shop(), {
        lapsed: ['membership', 'auth'].map((name) => ({ name, since: 0, message: 'is down' })),
      }).wait(30),
    ['muster:membership open'],
  ],
])('tells of %s', (_what, play, told) => {
  expect(play().told).toEqual(told);
});

it('turns critical when a lost host comes to take a service down', () => {
  const world = lose(racks(), 'mail-1').wait(30);
  expect(world.open).toMatchObject([{ status: { severity: 'warning', escalated: '' } }]);
  fail(world, 'mail-2').wait(5);
  expect(world.open).toMatchObject([{ status: { severity: 'critical', escalated: formatTime(30_000) } }]);
});

const NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];
const name = fc.constantFrom(...NAMES);
const graphs = fc.dictionary(name, fc.uniqueArray(fc.constantFrom(...NAMES, 'unknown'), { maxLength: 3 }));
const worldOf = (graph) => new World(graph, Object.fromEntries(NAMES.map((each) => [`${each}-1`, {}])));

function reachedFrom(graph, start) {
  const reached = new Set(graph[start]);
  for (const each of reached) for (const next of graph[each] ?? []) reached.add(next);
  return reached;
}

it('has each outage in an incident whose cause is down, whatever the graph and the order', () => {
  const steps = fc.array(fc.record({ name, isDown: fc.boolean(), seconds: fc.nat(45), restarts: fc.boolean() }), {
    maxLength: 25,
  });
  fc.assert(
    fc.property(graphs, steps, (graph, script) => {
      const world = worldOf(graph);
      const downSince = new Map();
      const covering = (service) =>
        world.open.filter(({ status }) => [status.cause, ...status.affected].some((each) => each.service === service));
      for (const step of script) {
        if (step.isDown !== downSince.has(step.name)) world.set(`${step.name}-1`, step.isDown ? 'dead' : 'healthy');
        if (!step.isDown) downSince.delete(step.name);
        else if (!downSince.has(step.name)) downSince.set(step.name, world.now);
        (step.restarts ? world.restart() : world).wait(step.seconds);
        for (const [service, since] of downSince)
          if (world.now - since >= 30) expect(covering(service), service).toHaveLength(1);
      }
      world.wait(61);
      for (const { status } of world.open) expect(downSince.has(status.cause.service)).toBe(true);
      for (const service of downSince.keys()) {
        const causes = covering(service).map(({ status }) => status.cause.service);
        expect(causes).toHaveLength(1);
        expect([service, ...reachedFrom(graph, service)]).toContain(causes[0]);
      }
      expect(mend(world, ...NAMES.map((each) => `${each}-1`)).wait(30).open).toEqual([]);
    }),
    { seed: 23, numRuns: 300 },
  );
});

it('pages once for a cause and its dependents, in whichever order they fail', () => {
  const order = fc.shuffledSubarray(NAMES, { minLength: NAMES.length });
  fc.assert(
    fc.property(graphs, order, (tangled, names) => {
      const graph = Object.fromEntries(
        Object.entries(tangled).map(([each, all]) => [each, all.filter((other) => other < each)]),
      );
      const world = worldOf(graph);
      const failing = names.filter((each) => each === 'a' || reachedFrom(graph, each).has('a'));
      for (const each of failing) fail(world, `${each}-1`).wait(5);
      world.wait(99);
      for (const each of failing) mend(world, `${each}-1`).wait(5);
      expect(world.wait(99).told).toEqual([`${failing.toSorted().join('+')} resolved`]);
    }),
    { seed: 23, numRuns: 200 },
  );
});
