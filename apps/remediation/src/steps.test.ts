import { expect, it } from 'vitest';
import { DEAD, LOST, REPLACE, RESTART, World } from './test/world.ts';

const LADDER = { unhealthyConditions: [DEAD, LOST], steps: [RESTART, REPLACE], maxAttempts: '1' };
const latest = (world) => world.repairs.values().at(-1).status;

async function underRepair(spec, word = 'dead') {
  const world = World.with(3, spec);
  world.set('w1', word);
  await world.run(word === 'dead' ? '31s' : '5m1s');
  return world;
}

it('escalates when a step times out, and fails after the last', async () => {
  const world = await underRepair(LADDER);
  await world.run('58s');
  expect(world.steps()).toEqual(['w1:1']);
  await world.run('2s');
  expect(world.steps()).toEqual(['w1:1', 'w1:2']);
  await world.run('10m');
  expect(latest(world)).toMatchObject({ outcome: 'failed', message: 'webhook replace: no recovery in 10m' });
});

it('escalates at once when a step fails, and gives a webhook four tries', async () => {
  const world = World.with(3, LADDER);
  world.onStep = ({ step }) => (step === 1 ? 'failed' : 'retry');
  world.set('w1', 'dead');
  await world.run('40s');
  expect(latest(world)).toMatchObject({
    outcome: 'failed',
    steps: [
      { state: 'failed', tries: 1 },
      { state: 'failed', tries: 4 },
    ],
  });
});

it('skips the step of an agent that is lost', async () => {
  const world = await underRepair(LADDER, 'lost');
  expect([world.steps(), latest(world).steps[0].message]).toEqual([['w1:2'], 'its agent vm is lost']);
});

it('fails without end no repair whose only step needs a lost agent', async () => {
  const world = await underRepair({ unhealthyConditions: [LOST] }, 'lost');
  await world.run('1h');
  expect(world.outcomes()).toEqual(['w1-1 failed', 'w1-2 failed', 'w1-3 failed']);
});

it('does not escalate while the budget is shut', async () => {
  const world = await underRepair({ ...LADDER, maxUnhealthy: '1' });
  world.set('w2', 'dead');
  await world.run('1h');
  expect(latest(world).message).toMatch(/^the next step waits: 2 of 3 targets are not healthy/);
  world.set('w2', 'healthy');
  await world.run('1s');
  expect(world.steps()).toEqual(['w1:1', 'w1:2']);
});

it('does not take silence for a recovery', async () => {
  const world = await underRepair({ steps: [RESTART, REPLACE] });
  world.set('w1', 'lost');
  await world.run('1h');
  expect([world.outcomes(), world.steps()]).toEqual([['w1-1 failed'], ['w1:1']]);
});

it('ends as replaced once a newcomer is healthy, and lets the lost one go', async () => {
  const world = await underRepair(LADDER, 'lost');
  world.set('new', 'unreported');
  await world.run('1m');
  expect(world.eventOf('w1')).toBeDefined();
  world.set('new', 'healthy');
  await world.run('1s');
  expect([latest(world).message, world.eventOf('w1')]).toEqual(['new has taken its place', undefined]);
});

it.each([
  { name: 'a short pause', lasts: '1m' },
  { name: "a pause that outlasts the step's timeout", lasts: '1h' },
])('does not replace again what was replaced during $name', async ({ lasts }) => {
  const world = await underRepair({ ...LADDER, maxAttempts: '3' }, 'lost');
  world.pause(true);
  world.set('new', 'healthy');
  await world.run(lasts);
  expect(world.eventOf('w1')).toBeDefined();
  world.pause(false);
  await world.run('1s');
  expect([world.outcomes(), world.steps()]).toEqual([['w1-1 replaced'], ['w1:2']]);
});

it('lets a replaced target go though the budget is shut, since it is what keeps it so', async () => {
  const world = await underRepair({ ...LADDER, maxUnhealthy: '1' }, 'lost');
  world.set('w2', 'dead');
  world.set('new', 'healthy');
  await world.run('31s');
  expect(world.outcomes()).toEqual(['w1-1 replaced', 'w2-1 active']);
});

it('ends a repair that waits after its last step when the replacement comes late', async () => {
  const world = await underRepair({ ...LADDER, afterLastStep: 'wait' }, 'lost');
  await world.run('1h');
  world.set('new', 'healthy');
  await world.run('1s');
  expect(world.outcomes()).toEqual(['w1-1 replaced']);
});

it('does not escalate to a step that has been taken out of the policy', async () => {
  const world = await underRepair(LADDER);
  world.apply({ ...LADDER, steps: [RESTART] });
  await world.run('1h');
  expect(world.steps()).toEqual(['w1:1']);
  expect(latest(world)).toMatchObject({ outcome: 'cancelled', message: expect.stringContaining('webhook replace') });
});

it('goes on with a repair whose policy has only its timeouts changed', async () => {
  const world = await underRepair(LADDER);
  world.apply({ ...LADDER, steps: [RESTART, { ...REPLACE, timeout: '1h' }] });
  await world.run('2m');
  expect(world.steps()).toEqual(['w1:1', 'w1:2']);
});

it('gives a policy that is deleted and made again none of the old repairs', async () => {
  const world = await underRepair(LADDER);
  world.delete();
  world.apply(LADDER);
  await world.run('1s');
  expect(world.outcomes()).toEqual(['w1-1 cancelled', 'w1-2 active']);
});

it('keeps the slot of a deleted target until its replacement is healthy', async () => {
  const world = await underRepair({ steps: [REPLACE] });
  world.remove('w1');
  world.set('w2', 'dead');
  await world.run('5m');
  expect([world.steps(), world.status().expected]).toEqual([['w1:1'], 3]);
  world.set('new', 'healthy');
  await world.run('1s');
  expect(world.outcomes()).toEqual(['w1-1 replaced', 'w2-1 active']);
});

it.each([
  { name: 'maintenance', outcome: 'cancelled', change: (world) => world.set('w1', 'maintenance') },
  { name: 'a change of labels', outcome: 'cancelled', change: (world) => world.set('w1', 'dead', { labels: {} }) },
  { name: 'a switch to dry run', outcome: 'cancelled', change: (world) => world.apply({ ...LADDER, dryRun: true }) },
  {
    name: "the policy's deletion",
    outcome: 'cancelled',
    change: (world) => world.delete(),
  },
  { name: "the target's deletion", outcome: 'removed', change: (world) => world.remove('w1') },
])('ends a repair as $outcome on $name', async ({ outcome, change }) => {
  const world = await underRepair(LADDER);
  change(world);
  await world.run('1h');
  expect([world.outcomes()[0], world.steps()]).toEqual([`w1-1 ${outcome}`, ['w1:1']]);
});

const NODE_CHECK = {
  unhealthyConditions: ['False', 'Unknown'].map((status) => ({ type: 'node/Ready', status, timeout: '5m' })),
  steps: [{ template: { kind: 'RebootTemplate', name: 'reboot' }, timeout: '0s' }],
  afterLastStep: 'wait',
  maxAttempts: 'unlimited',
  backoff: '0s',
};
const setNode = (world, status, observed = {}) =>
  world.set('node', 'healthy', {
    conditions: [{ type: 'node/Ready', status }],
    observed: { attachment: 'found', ...observed },
  });

async function nodeUnderRepair(spec = {}) {
  const world = World.with(0, { ...NODE_CHECK, ...spec });
  setNode(world, 'Unknown');
  await world.run('6m');
  return world;
}

it('goes on with a Node that moves from one bad status to another, and counts it healthy once it is', async () => {
  const world = await nodeUnderRepair();
  setNode(world, 'False');
  await world.run('24h');
  expect([world.outcomes(), world.steps()]).toEqual([['node-1 active'], ['node:1']]);
  setNode(world, 'True');
  await world.run('1s');
  expect(world.outcomes()).toEqual(['node-1 recovered']);
  expect(world.status()).toMatchObject({ currentHealthy: 1, cases: [] });
});

it.each(['retry', 'failed'])('starts over once a template that gave "%s" is corrected', async (answer) => {
  const world = World.with(0, NODE_CHECK);
  world.onStep = () => answer;
  setNode(world, 'Unknown');
  await world.run('10m');
  world.onStep = () => 'accepted';
  world.apply({ ...NODE_CHECK, steps: [{ template: { kind: 'RebootTemplate', name: 'other' }, timeout: '0s' }] });
  await world.run('1s');
  expect(world.outcomes()).toEqual(['node-1 cancelled', 'node-2 active']);
});

it('takes "running" from a bridge for accepted, since only an agent can be asked again', async () => {
  const world = World.with(0, NODE_CHECK);
  const states = new Set();
  world.onStep = () => 'running';
  world.onWrite = (name, value) => name === 'repairs' && states.add(value.status.steps[0]?.state);
  setNode(world, 'Unknown');
  await world.run('6m');
  expect([...states]).toEqual([undefined, 'sending', 'accepted']);
});

it('is done with a Node that is deleted during its repair', async () => {
  const world = await nodeUnderRepair();
  world.remove('node');
  await world.run('1s');
  expect([world.outcomes(), world.status()]).toMatchObject([['node-1 replaced'], { expected: 0, cases: [] }]);
});

it('starts the healthy delay again after a relapse', async () => {
  const world = await nodeUnderRepair({ healthyDelay: '10m' });
  for (const status of ['True', 'False', 'True']) {
    setNode(world, status);
    await world.run('9m');
  }
  expect([world.outcomes(), world.status().currentHealthy]).toEqual([['node-1 active'], 0]);
  await world.run('2m');
  expect(world.outcomes()).toEqual(['node-1 recovered']);
});

it('waits for a person to confirm a recovery if the healthy delay never ends', async () => {
  const world = await nodeUnderRepair({ healthyDelay: 'never' });
  setNode(world, 'True');
  await world.run('100h');
  expect(world.outcomes()).toEqual(['node-1 active']);
  setNode(world, 'True', { confirmedHealthy: true });
  await world.run('1s');
  expect(world.outcomes()).toEqual(['node-1 recovered']);
});
