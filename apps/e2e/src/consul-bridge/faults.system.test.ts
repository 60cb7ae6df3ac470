import { fakeClock, startProxy } from '@muster/testing';
import { beforeEach, expect, it } from 'vitest';
import { describeWithConsul, metricOf, passes, podWorkload, useLab, vmWorkload } from './lab.ts';

describeWithConsul('under faults, the bridge', () => {
  const lab = useLab();
  let bridge, network, clock;
  const vms = [1, 2, 3].map((i) => vmWorkload(`web-${i}`, 'web', { address: `198.51.100.${i}` }));
  const annotations = { 'connect-service-upstreams': 'db:1,db:2:dc2', 'proxy-config-map': '{"a":{"b":[1,"c"]}}' };
  const pod = podWorkload('web-0', 'web', { annotations });
  const all = { 'web-0-web': 'passing', 'web-1.default': 'passing', 'web-2.default': 'passing' };
  const listed = () => lab.statuses('web');
  const proxies = () => lab.statuses('web-sidecar-proxy');

  beforeEach(async () => {
    network = await startProxy(lab.consul);
    clock = fakeClock({ isTicking: true });
    await Promise.all([vms[0], vms[1], pod].map((workload) => lab.put(workload)));
    bridge = await lab.startBridge({ clock, env: { CONSUL_HTTP_ADDR: network.url } });
    await expect.poll(listed).toEqual(all);
    await expect.poll(proxies).toEqual({ 'web-0-web-sidecar-proxy': 'passing' });
  });

  it('leaves checks as they were when it ends, and then sweeps what ended meanwhile', async () => {
    await lab.put(vms[2]);
    await expect.poll(listed).toEqual({ ...all, 'web-3.default': 'passing' });
    await bridge.stop();
    await lab.remove(vms[2]);
    const stray = { ID: 'stray', Service: 'web', Meta: { 'managed-by': 'muster', 'muster-cluster': 'east' } };
    await lab.consul.call('PUT', 'catalog/register', { Node: 'n1-virtual', SkipNodeUpdate: true, Service: stray });
    expect((await lab.entries('web')).at(-1).Checks).toMatchObject([
      { Status: 'passing', Notes: expect.stringContaining('keeps its last status') },
    ]);
    await bridge.restart();
    await expect.poll(listed).toEqual(all);
    await expect.poll(lab.nodes).not.toContain('east-198-51-100-3-virtual');
  });

  it('keeps its name from the bridge of another mesh, also while it is away', async () => {
    await bridge.stop();
    const other = await lab.startBridge({ args: ['--mesh', 'blue/default'], ready: false });
    await expect
      .poll(() => other.lines.join())
      .toMatch(/the name east belongs to the datacenter and mesh dc1:\S+, and/);
    expect(await metricOf(other, 'leader')).toBe(0);
    await bridge.restart();
    expect(await metricOf(bridge, 'leader')).toBe(1);
  });

  it('writes nothing at rest, nor does a standby that takes over', async () => {
    await passes(bridge);
    const writes = await metricOf(bridge, 'consul_writes_total');
    const standby = await lab.startBridge();
    await passes(bridge);
    expect(await metricOf(bridge, 'consul_writes_total')).toBe(writes);
    expect(await metricOf(standby, 'leader')).toBe(0);
    await bridge.stop();
    await passes(standby);
    expect(await metricOf(standby, 'consul_writes_total')).toBe(0);
  });

  it.each([
    ['an instance', { Node: 'n1-virtual', ServiceID: 'web-0-web' }],
    ['a check', { Node: 'east-198-51-100-1-virtual', CheckID: 'default/web-1.default' }],
    ['a node', { Node: 'east-198-51-100-2-virtual' }],
  ])('puts back %s that Consul lost', async (_, what) => {
    await passes(bridge);
    await lab.consul.call('PUT', 'catalog/deregister', what);
    await expect.poll(listed).toEqual(all);
  });

  it('is not ready while Consul hangs, and catches up afterwards', async () => {
    network.cut();
    await lab.setCheck(vms[0], 'failing');
    await clock.runUntil(bridge.waitForLine(/cannot reach Consul at .*timed out/));
    await clock.runUntil(expect.poll(async () => (await fetch(`${bridge.url}/healthz/ready`)).ok).toBe(false));
    network.disconnect();
    network.heal();
    await clock.runUntil(expect.poll(listed).toEqual({ ...all, 'web-1.default': 'critical' }));
    await clock.runUntil(bridge.ready());
  });

  it('fills a Consul that has lost everything', async () => {
    await lab.consul.restart({ wipe: true });
    await clock.runUntil(expect.poll(listed).toEqual(all));
    await clock.runUntil(expect.poll(proxies).toEqual({ 'web-0-web-sidecar-proxy': 'passing' }));
  });

  it('removes nothing for an empty store, and the unclaimed only once the grace has passed', async () => {
    await lab.fleet.nats.restart({ wipe: true });
    await bridge.waitForLine('the store knows nothing of');
    await lab.put(vms[0], 'warning');
    await expect.poll(listed).toEqual({ ...all, 'web-1.default': 'warning' });
    await passes(bridge);
    expect(await listed()).toEqual({ ...all, 'web-1.default': 'warning' });

    await lab.remove(vms[0]);
    await bridge.restart({ args: ['--orphan-grace', '100ms'] });
    await passes(bridge);
    expect(Object.keys(await listed())).toEqual(['web-0-web', 'web-2.default']);
    await lab.put(vms[0]);
    await expect.poll(listed).toEqual({ 'web-1.default': 'passing' });
  });
});
