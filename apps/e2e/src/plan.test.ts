import { fakeClock } from '@muster/testing';
import { beforeEach, describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { startFleet } from './support/fleet.ts';
import { muster } from './support/muster.ts';
import { manifest, outlastALease, steadyAgents } from './support/scenarios.ts';

const native = (kind, name, spec) => ({
  apiVersion: 'muster.dev/v1',
  kind,
  metadata: { name, labels: { app: 'web' } },
  spec,
});
const policy = (spec = {}) =>
  native('RemediationPolicy', 'web', {
    selector: { matchLabels: { app: 'web' } },
    unhealthyConditions: [{ type: 'node/Ready', status: 'False', timeout: '1m' }],
    steps: [{ ownerCondition: {}, timeout: '0s' }],
    maxUnhealthy: '100%',
    ...spec,
  });
const workload = (name, status) =>
  native('Workload', name, {
    observed: { conditions: [{ type: 'node/Ready', status, since: '2020-01-05T10:00:00Z' }] },
  });
const workloads = [workload('a', 'False'), workload('b', 'False'), workload('c', 'True')];

describe('offline', () => {
  const input = stringify([policy(), ...workloads, native('Webhook', 'hook', {})]);

  it('plans for a given moment, with notes apart from the result', async () => {
    const { code, stdout, stderr } = await muster('plan -f - --now 2020-01-05T11:01:00+01:00 -o yaml'.split(' '), {
      input,
    });
    expect([code, stderr]).toEqual([
      0,
      expect.stringMatching(/^note: stdin:\d+: kind: Webhook has no part in a plan; skipped\n$/),
    ]);
    const counts = { expected: 3, currentHealthy: 1, remediationAllowed: true };
    expect(parse(stdout)).toEqual({
      policies: [{ namespace: 'default', name: 'web', ...counts, unhealthy: [], pending: ['a', 'b'], remediate: [] }],
    });
  });

  it.concurrent.for([
    ['plan', '', 2, 'give files with -f, or --live'],
    ['plan -f - --now noon', input, 2, '--now: "noon" is not a time'],
    ['plan -f -', stringify(workloads), 1, 'the files hold no policy'],
    ['plan -f -', stringify(policy({ maxUnhealthy: 'half' })), 1, 'spec.maxUnhealthy: "half"'],
    ['plan -f -', stringify([policy(), { apiVersion: 'v1', kind: 'Node' }]), 1, 'metadata: is missing'],
  ])('refuses case %#', async ([line, input, code, want], { expect }) => {
    expect(await muster(line.split(' '), { input })).toEqual({
      code,
      stdout: '',
      stderr: expect.stringContaining(want),
    });
  });
});

it('knows of a dependency whose last instance was lost and cleaned up', async () => {
  const fleet = await startFleet({ clock: fakeClock({ isTicking: true }) });
  await fleet.startService('incidents');
  await steadyAgents(fleet, 3);
  await fleet.apply([
    manifest('Workload', 'shop-1', { service: 'shop' }, { labels: { app: 'web' } }),
    manifest('ServicePolicy', 'shop', { dependsOn: ['web'] }),
  ]);
  await outlastALease(fleet, 'web-1');
  await fleet
    .client()
    .setCheck({ namespace: 'default', name: 'shop-1' }, 'up', { status: 'failing', role: 'liveness' });
  const { stdout } = await fleet.muster(['plan', '--live', '-f', '-'], { input: stringify(policy({})) });
  expect(stdout).toMatch(/shop-1 +excluded +none +it depends on default\/web, which is down/);
});

describe('with a fleet', () => {
  let fleet;
  beforeEach(async () => {
    fleet = await startFleet();
    await fleet.apply(workloads);
  });

  async function planned(line: string, input?: string) {
    const { stdout } = await fleet.muster(`plan ${line} -o json`.split(' '), { input });
    return JSON.parse(stdout).policies;
  }

  it('agrees with a plan from what get prints, and minds the brake and the stored policies', async () => {
    const given = stringify(policy({ maxInFlight: 2 }));
    await expect.poll(() => planned('--live -f -', given)).toMatchObject([{ expected: 3, remediate: ['a', 'b'] }]);
    const listed = (await fleet.muster(['get', 'workloads', '-o', 'yaml'])).stdout;
    expect(await planned('-f -', `${given}---\n${listed}`)).toMatchObject([{ expected: 3, remediate: ['a', 'b'] }]);
    expect(await planned('--live')).toEqual([]);

    await fleet.muster(['repairs', 'pause']);
    await fleet.apply(policy({ maxUnhealthy: 2 }));
    await expect.poll(() => planned('--live')).toMatchObject([{ unhealthy: ['a', 'b'], remediate: [] }]);
    expect((await fleet.muster(['plan', '--live'])).stdout).toContain('Held back: all repairs are paused');
  });

  it('counts the repairs that are under way against a changed policy', async () => {
    const sick = (name) => ({
      ...native('Workload', name, {}),
      metadata: { name, namespace: 'busy', labels: { app: 'web' } },
    });
    await fleet.apply([sick('a'), sick('b')]);
    for (const name of ['a', 'b']) await fleet.muster(['check', 'fail', `busy/${name}`, 'disk', '--role', 'readiness']);
    const rules = { unhealthyConditions: [{ type: 'check/disk', status: 'False', timeout: '0s' }] };
    await fleet.apply(policy(rules), { namespace: 'busy' });
    await expect
      .poll(async () => (await fleet.muster(['plan', '--live', '-A'])).stdout)
      .toMatch(/^a +unhealthy +under repair/m);

    expect(await planned('--live -n busy -f -', stringify(policy(rules)))).toMatchObject([{ remediate: [] }]);
    const wider = stringify(policy({ ...rules, maxInFlight: 2 }));
    expect(await planned('--live -n busy -f -', wider)).toMatchObject([{ remediate: ['b'] }]);
  });
});
