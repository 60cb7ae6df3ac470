import { fakeClock, startHttpServer, startProxy } from '@muster/testing';
import { beforeEach, expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { send } from './support/http.ts';
import { outputOf, policy, REPAIR_SERVICES, repairsOf } from './support/repairs.ts';
import { manifest, outlastALease, read, stateOf } from './support/scenarios.ts';

let fleet;
let clock;
let receiver;
beforeEach(async () => {
  clock = fakeClock({ isTicking: true });
  [fleet, receiver] = await Promise.all([startFleet({ services: REPAIR_SERVICES, clock }), startHttpServer()]);
  await fleet.apply(manifest('Webhook', 'replace', { url: receiver.url }));
});

const whenLost = (name, timeout) =>
  policy(name, {
    unhealthyConditions: [{ type: 'Connected', status: 'False', timeout }],
    steps: [{ webhook: { name: 'replace' } }],
    maxUnhealthy: '100%',
    maxInFlight: 'unlimited',
  });

/** Each name is that of an agent and of its one workload. Gives a function that cuts them all off. */
async function agentsBehindACable(appsByName) {
  const proxy = await startProxy(fleet.nats);
  const start = async ([name, app]) => {
    const workloads = [{ name, labels: { app }, reporting: 'required', cleanupAfter: '1s' }];
    await fleet.startAgent({ name, workloads }, { env: { MUSTER_NATS_URL: proxy.url } });
    await stateOf(fleet, name).toBe('healthy');
  };
  await Promise.all(Object.entries(appsByName).map(start));
  return proxy.cut;
}

it('repairs and deletes nothing when most agents are cut off, until "repairs release --yes"', async () => {
  await fleet.apply(whenLost('rack', '100ms'));
  const cut = await agentsBehindACable({ 'rack-1': 'rack', 'rack-2': 'rack', plain: 'other' });
  cut();
  const held = async () => (await send(fleet, 'GET /v1/repairs')).body.heldAgents.map(({ name }) => name);
  await clock.runUntil(stateOf(fleet, 'plain').toBe('unknown'));
  // The policy's timeout and cleanupAfter both pass.
  await clock.runFor(5000);
  await expect.poll(held).toEqual(['plain', 'rack-1', 'rack-2']);
  const { stderr } = await fleet.muster(['repairs', 'resume']);
  expect([await held(), stderr]).toEqual([
    ['plain', 'rack-1', 'rack-2'],
    expect.stringContaining('still holds 3 agents'),
  ]);
  expect(await outputOf(fleet, 'repairs status')).toMatch(/fell silent together.*default +rack-2/s);
  expect(await outputOf(fleet, 'explain rack-1')).toMatch(
    /until its failure can be confirmed.*muster repairs release/s,
  );
  expect(await fleet.muster(['repairs', 'release'])).toMatchObject({
    code: 1,
    stdout: `Releasing 3 silent agents would set off:
  2 workloads in default: repaired by the policy rack (webhook replace) at once
    rack-1, rack-2
  1 workload in default: deleted after 1s
    plain
`,
  });
  expect(await held()).toHaveLength(3);
  expect([await repairsOf(fleet, 'rack'), receiver.requests, fleet.health('plain').state]).toEqual([[], [], 'unknown']);

  expect(await outputOf(fleet, 'repairs release --yes')).toContain('Released 3 silent agents');
  expect(await held()).toEqual([]);
  await expect.poll(() => receiver.requests).toHaveLength(2);
  await stateOf(fleet, 'plain').toBe('removed');
});

it('keeps a lost workload past its cleanupAfter while a policy selects it', async () => {
  await fleet.apply(whenLost('kept', '1h'));
  (await agentsBehindACable({ kept: 'kept' }))();
  await outlastALease(fleet);
  await expect.poll(async () => (await read(fleet, 'remediationpolicies', 'kept')).status.pending).toBe(1);
  const explanation = await outputOf(fleet, 'explain kept');
  expect(explanation).toContain('gone for good, run "muster delete agent kept"');
  expect(explanation).toMatch(/not due for repair yet.*waits until .*Connected is False/s);

  await send(fleet, 'DELETE /v1/namespaces/default/remediationpolicies/kept');
  await stateOf(fleet, 'kept').toBe('removed');
});
