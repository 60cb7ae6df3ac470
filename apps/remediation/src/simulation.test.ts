import { expect, it } from 'vitest';
import { startReplica } from './test/replica.ts';
import { DEAD, REPLACE, RESTART, World } from './test/world.ts';

const WORKLOADS = 8;
const MAX_ATTEMPTS = 3;
const SEEDS = Number(process.env.MUSTER_TEST_SEEDS ?? 20);

/** Park and Miller's generator. */
function randomFrom(seed) {
  let state = seed * 7919;
  return (below) => (state = (state * 48_271) % 2_147_483_647) % below;
}

/** Checks each write against the truth, by a reckoning of its own. */
function keepWatch(world, limits) {
  const history = [];
  const breach = (text) => world.breaches.push(`${world.now}: ${text}`);
  world.onWrite = (name, value, previous, writer) => {
    if (name === 'events')
      history.push({ time: world.now, dead: world.events.values().filter(({ state }) => state === 'dead').length });
    const active = world.repairs.values().filter(({ status }) => status.outcome === '');
    if (new Set(active.map(({ spec }) => spec.workload)).size < active.length) breach('two repairs of one workload');
    for (const [policy, { maxInFlight }] of Object.entries(limits)) {
      if (active.filter(({ spec }) => spec.policy === policy).length > maxInFlight)
        breach(`${policy} has too many in flight`);
    }
    if (name !== 'repairs' || value.status.steps.length <= (previous?.status.steps.length ?? 0)) return;

    // No decision can know of what happened after its last look at the fleet.
    const { dead } = history.findLast(({ time }) => time < writer.confirmedAt) ?? { dead: 0 };
    const least = Math.min(dead, ...history.filter(({ time }) => time >= writer.confirmedAt).map((each) => each.dead));
    if (least > limits[value.spec.policy].maxUnhealthy) breach(`a step began with ${least} dead`);
    if (value.spec.attempt > MAX_ATTEMPTS) breach('too many attempts');
  };
}

async function simulate(seed) {
  const random = randomFrom(seed);
  const world = new World();
  const limits = Object.fromEntries(
    ['web', 'other'].map((name) => [name, { maxInFlight: 1 + random(3), maxUnhealthy: 2 + random(3) }]),
  );
  keepWatch(world, limits);
  const names = Array.from({ length: WORKLOADS }, (_, i) => `w${i}`);
  for (const name of names) world.set(name, 'healthy');
  for (const [name, { maxInFlight, maxUnhealthy }] of Object.entries(limits)) {
    const steps = [RESTART, REPLACE].map((step) => ({ ...step, timeout: '8s' }));
    const unhealthyConditions = [{ ...DEAD, timeout: `${random(2)}s` }];
    world.apply(
      {
        maxInFlight: `${maxInFlight}`,
        maxUnhealthy: `${maxUnhealthy}`,
        steps,
        unhealthyConditions,
        backoff: '1s',
        stableAfter: '10s',
      },
      name,
    );
  }
  world.latency = () => (random(25) === 0 ? random(3000) : 1 + random(20));
  world.losesAnswer = () => random(5) === 0;
  world.onStep = ({ workload }) => {
    if (random(2) === 0) world.at(world.now + random(4000), () => world.set(workload, 'healthy'));
    return ['accepted', 'running', 'failed'][random(3)];
  };

  const replicas = [startReplica(world), startReplica(world)];
  for (let turn = 0; turn < 60; turn++) {
    const fault = random(10);
    if (fault < 7) world.set(names[random(WORKLOADS)], fault < 4 ? 'dead' : 'healthy');
    if (fault === 7) world.set(names[random(WORKLOADS)], 'unready');
    if (fault > 7) {
      replicas[fault - 8].isAlive = false;
      replicas[fault - 8] = startReplica(world);
    }
    await world.run(`${random(4000)}ms`);
  }
  for (const name of names) world.set(name, 'healthy');
  await world.run('5m');
  return world;
}

it('keeps every limit under random failures, restarts and two leaders at once', { timeout: SEEDS * 3000 }, async () => {
  let steps = 0;
  for (let seed = 1; seed <= SEEDS; seed++) {
    const world = await simulate(seed);
    const ran = world.runs.map(({ repair, step }) => `${repair} ${step}`);
    expect({
      seed,
      breaches: world.breaches,
      ranTwice: ran.filter((each, index) => ran.indexOf(each) < index),
      stillActive: world.outcomes().filter((outcome) => outcome.endsWith('active')),
      openCases: [...world.status('web').cases, ...world.status('other').cases],
    }).toEqual({ seed, breaches: [], ranTwice: [], stillActive: [], openCases: [] });
    steps += ran.length;
  }
  expect(steps).toBeGreaterThan(SEEDS * 5);
});
