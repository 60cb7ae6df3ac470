import { expect, it } from 'vitest';
import { startFleet } from '../support/fleet.ts';
import { describeWithHaproxy, startInstance, startRouter } from './lab.ts';

describeWithHaproxy('a whole fleet with credentials, under steady load', () => {
  it('fails no request while every instance is drained and replaced in turn', async () => {
    const fleet = await startFleet({
      secured: true,
      services: ['auth', 'registration', 'health-aggregation', 'membership', 'gateway'],
    });
    const router = await startRouter(fleet);
    const resource = (kind, name, spec) => ({
      apiVersion: 'muster.dev/v1',
      kind,
      metadata: { name, labels: { name } },
      spec,
    });
    const workload = ({ name, ports }) => resource('Workload', name, { service: 'web', address: '127.0.0.1', ports });
    const olds = await Promise.all(['old-1', 'old-2', 'old-3'].map(startInstance));
    await fleet.apply(olds.map(workload));
    await expect.poll(async () => Object.keys(await router.tally('web')).sort()).toEqual(['old-1', 'old-2', 'old-3']);
    const load = router.load('web');

    for (const old of olds) {
      const slow = [];
      await expect
        .poll(() => slow.push(router.request('web', { path: `/slow/${old.name}` })) && old.held.length)
        .toBeGreaterThan(0);
      await fleet.apply(
        resource('Maintenance', old.name, { selector: { matchLabels: { name: old.name } }, reason: 'rollout' }),
      );
      await expect.poll(() => router.tally('web', 30)).not.toHaveProperty(old.name);
      const next = await startInstance(old.name.replace('old', 'new'));
      await fleet.apply(workload(next));
      expect((await fleet.muster(['delete', 'workload', old.name])).code).toBe(0);
      await expect.poll(() => load.answers.includes(next.name)).toBe(true);

      old.release();
      load.answers.push(...(await Promise.all(slow)));
      old.stop();
    }
    await load.stop();
    expect([...new Set(load.answers)].sort()).toEqual(['new-1', 'new-2', 'new-3', 'old-1', 'old-2', 'old-3']);
  });
});
