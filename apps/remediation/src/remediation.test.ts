import { apiCalls, HealthEvent, kinds, Webhook } from '@muster/contracts';
import { formatTime, HOUR } from '@muster/contracts/core';
import { findCondition } from '@muster/domain/model';
import { handle } from '@muster/platform/nats';
import { applyResource, deleteResource, readOne } from '@muster/platform/store';
import { fakeClock, metricIn, startHttpServer, storeEvents } from '@muster/testing';
import { applyOver, manifest, startAlone } from '@muster/testing/bus';
import { beforeEach, expect, it } from 'vitest';
import { remediation } from './index.ts';

let clock, service, bus;
beforeEach(async () => {
  clock = fakeClock({ isTicking: true });
  ({ service, bus } = await startAlone(remediation, { clock, env: { MUSTER_KEEP_REPAIRS: '1h' } }));
});

const statusOf = async (kind, name) => (await readOne(bus, kind, kind.key('default', name)))?.status;
const repair = () => expect.poll(() => statusOf(kinds.Remediation, 'web-1'));
const metric = (name) => expect.poll(async () => metricIn(await (await fetch(`${service.url}/metrics`)).text(), name));

/** Plays health-aggregation's part in confirming a failure. */
const confirmAll = () => handle(bus, bus.context.scope, apiCalls.confirm, () => ({ blockingReason: '', position: 0 }));

/** Stores the health of the workload web, as health-aggregation would. */
async function report(state, more = {}) {
  const conditions = [{ type: 'Live', status: state === 'dead' ? 'False' : 'True', since: formatTime(clock.now()) }];
  const event = HealthEvent.create({ namespace: 'default', workload: 'web', uid: 'u', state, conditions, ...more });
  await storeEvents(bus, [event]);
}

function applyPolicy(step) {
  const selector = { matchExpressions: [{ key: 'spared', operator: 'DoesNotExist' }] };
  const unhealthyConditions = [{ type: 'Live', status: 'False', timeout: '0s' }];
  return applyOver(bus, manifest('RemediationPolicy', 'all', { selector, unhealthyConditions, steps: [step] }));
}

async function applyWebhookPolicy() {
  const hook = await startHttpServer();
  await applyOver(bus, manifest('Webhook', 'hook', { url: hook.url }));
  await applyPolicy({ webhook: { name: 'hook' } });
  return hook;
}

it('sends a step once across a restart, keeps the record while the repair is under way, and prunes it later', async () => {
  confirmAll();
  const hook = await applyWebhookPolicy();
  await report('dead');
  await repair().toMatchObject({ steps: [{ state: 'accepted' }] });
  await expect(deleteResource(bus, kinds.Remediation, { namespace: 'default', name: 'web-1' })).rejects.toThrow(
    'the repair web-1 is under way',
  );

  await service.restart();
  await metric('muster_repairs_active').toBe(1);
  await report('healthy');
  await repair().toMatchObject({ outcome: 'recovered' });
  await metric('muster_repairs_total').toBe(1);
  expect(hook.requests).toHaveLength(1);

  await clock.advance(HOUR);
  await repair().toBeUndefined();
});

it('repairs nothing during a shared outage, though the policy names no budget', async () => {
  confirmAll();
  for (const uid of ['web', 'a', 'b']) await report('dead', { workload: uid, uid });
  const hook = await applyWebhookPolicy();
  const allowed = async () =>
    findCondition((await statusOf(kinds.RemediationPolicy, 'all')).conditions, 'RemediationAllowed');
  await expect.poll(allowed).toMatchObject({
    status: 'False',
    message: '3 of 3 targets are not healthy (3 unhealthy); the default maxUnhealthy 40% allows at most 1',
  });
  expect(hook.requests).toEqual([]);

  for (const uid of ['a', 'b']) await report('healthy', { workload: uid, uid });
  await repair().toMatchObject({ steps: [{ state: 'accepted' }] });
});

it('starts no repair until the failure is confirmed', async () => {
  const hook = await applyWebhookPolicy();
  await report('dead');
  await metric('muster_policies_in_doubt').toBe(1);
  const { conditions, cases } = await statusOf(kinds.RemediationPolicy, 'all');
  expect(findCondition(conditions, 'InDoubt').message).toContain('the health-aggregation service is not running');
  expect([cases, hook.requests]).toEqual([[], []]);

  confirmAll();
  await repair().toMatchObject({ steps: [{ state: 'accepted' }] });
});

it('says that a step needs the Kubernetes bridge', async () => {
  confirmAll();
  await applyPolicy({ ownerCondition: {} });
  await report('dead', { observed: { attachment: 'missing' } });
  await repair().toMatchObject({ message: expect.stringContaining('it needs the Kubernetes bridge') });
});

it("keeps a webhook's secret when it is applied without one", async () => {
  const metadata = { namespace: 'default', name: 'hook' };
  const apply = (secret) =>
    applyResource(bus, kinds.Webhook, Webhook.create({ metadata, spec: { url: 'http://127.0.0.1:9/', secret } }));
  await apply('a secret of some length');
  expect((await apply('')).outcome).toBe('unchanged');
  expect(await statusOf(kinds.Webhook, 'hook')).toMatchObject({ signed: true });
});
