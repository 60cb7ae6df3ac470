import { expect, it } from 'vitest';
import { DEAD, LOST, REPLACE, World } from './test/world.ts';

const kill = (world, ...names) => names.forEach((name) => world.set(name, 'dead'));
const healAfter =
  (world, ms) =>
  ({ workload }) =>
    world.at(world.now + ms, () => world.set(workload, 'healthy'));

it('sends a repair just after its deadline, which a restart does not move', async () => {
  const world = World.with(3, {});
  const deadline = world.now + 30_000;
  kill(world, 'w1');
  await world.run('20s');
  world.restart();
  await world.run('10s');
  expect([world.steps(), world.status().pending]).toEqual([[], 1]);
  await world.run('50ms');
  expect(world.steps()).toEqual(['w1:1']);
  expect(world.runs[0].time).toBeGreaterThan(deadline);
});

it('leaves alone what is only unready, in maintenance, or back in time', async () => {
  const world = World.with(3, {});
  world.set('w1', 'unready');
  world.set('w2', 'maintenance');
  kill(world, 'w3');
  await world.run('29s');
  world.set('w3', 'healthy');
  await world.run('2h');
  expect(world.outcomes()).toEqual([]);
  expect(world.status()).toMatchObject({ expected: 2, currentHealthy: 2 });
});

it('repairs what has never reported only if the policy has a startup timeout', async () => {
  const world = World.with(0, { steps: [REPLACE] });
  world.set('w1', 'unreported', { agent: '' });
  await world.run('1h');
  expect(world.steps()).toEqual([]);
  world.apply({ steps: [REPLACE], startupTimeout: '10m' });
  await world.run('1s');
  expect(world.repairs.values()).toMatchObject([{ spec: { reason: 'StartupTimeout' } }]);
});

it('starts the startup clock of an old workload when it comes to need reports', async () => {
  const world = World.with(0, { steps: [REPLACE], startupTimeout: '10m' });
  world.set('w1', 'declared', { agent: '' });
  await world.run('24h');
  world.set('w1', 'unreported');
  await world.run('9m');
  expect(world.steps()).toEqual([]);
  await world.run('2m');
  expect(world.steps()).toEqual(['w1:1']);
});

it('neither repairs nor counts as healthy a target whose time cannot be read', async () => {
  const world = World.with(1, { unhealthyConditions: [{ ...DEAD, type: 'Ready' }] });
  world.set('w1', 'unready');
  const [[key, { value }]] = world.events.rows;
  world.events.write(key, { ...value, conditions: value.conditions.map((each) => ({ ...each, since: 'soon' })) });
  await world.run('1h');
  expect([world.steps(), world.status().currentHealthy]).toEqual([[], 0]);
});

it.each([
  { maxInFlight: '', atOnce: 1 },
  { maxInFlight: '2', atOnce: 2 },
  { maxInFlight: '30%', atOnce: 3 },
  { maxInFlight: '1%', atOnce: 1 },
  { maxInFlight: 'unlimited', atOnce: 5 },
])('repairs $atOnce at a time with maxInFlight "$maxInFlight"', async ({ maxInFlight, atOnce }) => {
  const world = World.with(10, { maxInFlight });
  world.onStep = healAfter(world, 10_000);
  kill(world, 'w1', 'w2', 'w3', 'w4', 'w5');
  await world.run('35s');
  expect(world.steps()).toHaveLength(atOnce);
  await world.run('1m');
  expect(world.outcomes()).toEqual([1, 2, 3, 4, 5].map((i) => `w${i}-1 recovered`));
});

it('repairs nothing while the budget is shut, and says what counts against it', async () => {
  const world = World.with(5, { maxUnhealthy: '40%' });
  kill(world, 'w1', 'w2');
  await world.run('20s');
  kill(world, 'w3');
  await world.run('15s');
  expect(world.steps()).toEqual([]);
  expect(world.condition('RemediationAllowed')).toMatchObject({
    status: 'False',
    reason: 'TooManyUnhealthy',
    message: '3 of 5 targets are not healthy (2 unhealthy, 1 not yet timed out); maxUnhealthy 40% allows at most 2',
  });
  world.set('w3', 'healthy');
  await world.run('1s');
  expect(world.steps()).toEqual(['w1:1']);
});

it('lets the stragglers of a storm come back by themselves', async () => {
  const world = World.with(4, { maxUnhealthy: '2', stormCooldown: '1m' });
  kill(world, 'w1', 'w2', 'w3', 'w4');
  await world.run('5m');
  for (const name of ['w1', 'w2', 'w3']) {
    world.set(name, 'healthy');
    await world.run('20s');
  }
  world.restart();
  await world.run('19s');
  expect([world.steps(), world.condition('RemediationAllowed').reason]).toEqual([[], 'StormCooldown']);
  await world.run('2s');
  expect(world.steps()).toEqual(['w4:1']);
});

it('does not make the next failure wait for a storm that ended long ago', async () => {
  const world = World.with(2, { maxUnhealthy: '1', stormCooldown: '1m' });
  kill(world, 'w1', 'w2');
  await world.run('1m');
  for (const name of ['w1', 'w2']) world.set(name, 'healthy');
  await world.run('1h');
  kill(world, 'w1');
  await world.run('31s');
  expect(world.steps()).toEqual(['w1:1']);
});

it('keeps repairs a cooldown apart', async () => {
  const world = World.with(3, { cooldown: '2m', maxInFlight: '3' });
  world.onStep = healAfter(world, 10_000);
  kill(world, 'w1', 'w2');
  await world.run('10m');
  expect(Math.round((world.runs[1].time - world.runs[0].time) / 1000)).toBe(130);
});

it('backs off, gives up and says so, and forgets once the target has stayed healthy', async () => {
  const world = World.with(2, { backoff: '10s' });
  world.onStep = () => 'failed';
  kill(world, 'w1');
  await world.run('5h');
  expect(world.runs.map(({ time }) => Math.round((time - world.runs[0].time) / 1000))).toEqual([0, 10, 30]);
  expect(world.condition('Exhausted')).toMatchObject({ status: 'True', message: 'it has given up on w1' });

  for (const [healthyFor, runs] of [
    ['9m', 3],
    ['11m', 6],
  ]) {
    world.set('w1', 'healthy');
    await world.run(healthyFor);
    kill(world, 'w1');
    await world.run('1h');
    expect(world.runs).toHaveLength(runs);
  }
});

it('keeps endless attempts without a backoff a second apart', async () => {
  const world = World.with(2, { maxAttempts: 'unlimited', backoff: '0s' });
  world.onStep = () => 'failed';
  kill(world, 'w1');
  await world.run('35s');
  expect(world.runs).toHaveLength(5);
});

it.each([
  { name: 'deleted', fail: 'dead', isDeleted: true },
  { name: 'left behind', fail: 'lost', isDeleted: false },
])('stops when every replacement fails too, with the old ones $name', async ({ fail, isDeleted }) => {
  const world = World.with(2, { unhealthyConditions: [DEAD, LOST], steps: [REPLACE] });
  world.onStep = ({ workload }) => {
    if (isDeleted) world.at(world.now + 1000, () => world.remove(workload));
    world.at(world.now + 60_000, () => world.set(`${workload}x`, fail));
  };
  world.set('w1', fail);
  await world.run('24h');
  expect(world.steps()).toEqual(['w1:1', 'w1x:1', 'w1xx:1']);
  expect(world.condition('Exhausted').message).toBe('it has given up on w1xxx');
});

it('reports an overlap, and gives a shared target one repair at a time', async () => {
  const world = World.with(2, {});
  world.apply({}, 'other');
  kill(world, 'w1');
  await world.run('1m');
  expect(world.outcomes()).toEqual(['w1-1 active']);
  expect(world.condition('Overlapping').message).toContain('shares targets with other');
  expect(world.condition('Overlapping', 'other').message).toContain('shares targets with web');
  world.apply({ selector: { matchLabels: { app: 'db' } } }, 'other');
  await world.run('1s');
  expect(world.condition('Overlapping').status).toBe('False');
});

it("repairs a workload once another policy's repair of its namesake has ended", async () => {
  const world = World.with(1, { steps: [REPLACE], maxAttempts: '1' });
  world.apply({ selector: { matchLabels: { app: 'db' } } }, 'other');
  kill(world, 'w1');
  await world.run('1m');
  world.remove('w1');
  world.set('w1', 'dead', { labels: { app: 'db' } });
  await world.run('10m');
  expect(world.outcomes()).toEqual(['w1-1 removed', 'w1-2 active']);
});

it('repairs one of a kind at a time, and an exempt one never', async () => {
  const role = (value) => [{ matchLabels: { role: value } }];
  const world = World.with(0, { maxInFlight: 'unlimited', oneAtATime: role('leader'), exempt: role('spare') });
  for (const [name, value] of Object.entries({ a: 'leader', b: 'leader', c: 'spare', d: 'worker' })) {
    world.set(name, 'dead', { labels: { app: 'web', role: value } });
  }
  await world.run('1m');
  expect([world.steps(), world.status().unhealthy]).toEqual([['a:1', 'd:1'], 4]);
});

it.each([
  { name: 'the brake is on', hold: (world, on) => world.pause(on) },
  { name: 'the policy is paused', hold: (world, paused) => world.apply({ paused }) },
  {
    name: 'nobody vouches for the failure',
    hold: (world, on) => world.blocked.set('w1', on ? 'who knows' : undefined),
  },
])('repairs nothing while $name', async ({ hold }) => {
  const world = World.with(2, {});
  hold(world, true);
  kill(world, 'w1');
  await world.run('2m');
  expect(world.outcomes()).toEqual([]);
  hold(world, false);
  await world.run('1s');
  expect(world.steps()).toEqual(['w1:1']);
});

it('passes over a target in doubt for the next in line', async () => {
  const world = World.with(3, {});
  world.blocked.set('w1', 'who knows');
  kill(world, 'w1', 'w2');
  await world.run('31s');
  expect(world.steps()).toEqual(['w2:1']);
});

it('gets to a target behind many that stay in doubt', async () => {
  const world = World.with(60, {});
  for (let i = 1; i <= 60; i++) {
    world.blocked.set(`w${i}`, 'who knows');
    kill(world, `w${i}`);
  }
  world.set('z', 'dead');
  await world.run('35s');
  expect(world.steps()).toEqual(['z:1']);
});

it('does not forget a deadline that passes while its lease is being renewed late', async () => {
  const world = World.with(2, {});
  kill(world, 'w1');
  await world.run('29s');
  world.replicas[0].isLeading = false;
  await world.run('2s');
  world.replicas[0].isLeading = true;
  await world.run('1s');
  expect(world.steps()).toEqual(['w1:1']);
});

it('freezes the verdict on agents that fell silent together', async () => {
  const world = World.with(3, { unhealthyConditions: [LOST], steps: [REPLACE] });
  world.set('w1', 'held');
  await world.run('1h');
  world.restart();
  await world.run('1h');
  expect([world.steps(), world.status().pending]).toEqual([[], 1]);
  world.set('w1', 'lost');
  await world.run('1s');
  expect(world.steps()).toEqual(['w1:1']);
});

it('records a dry run once for each failure, and repairs as soon as it goes live', async () => {
  const world = World.with(3, { dryRun: true });
  kill(world, 'w1', 'w2');
  await world.run('1h');
  expect([world.outcomes(), world.steps()]).toEqual([['w1-1 dry-run', 'w2-1 dry-run'], []]);
  world.apply({});
  await world.run('1s');
  expect(world.repairs.values().at(-1).spec).toMatchObject({ workload: 'w1', attempt: 1, dryRun: false });
});

it('warns of a rule that no target can meet', async () => {
  const world = World.with(1, { unhealthyConditions: [DEAD, { ...DEAD, type: 'check/disk' }] });
  await world.run('1s');
  expect(world.condition('UnusedRules')).toMatchObject({
    status: 'True',
    message: expect.stringContaining('for check/disk,'),
  });
});

it('does nothing at rest', async () => {
  const world = World.with(100, {});
  await world.run('1s');
  const { passes } = world;
  await world.run('24h');
  expect(world.passes).toBe(passes);
});
