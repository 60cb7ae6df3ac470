import { beforeEach, expect, it } from 'vitest';
import { describeWithConsul, metricOf, passes, problemsOf, useLab, vmWorkload } from './lab.ts';

describeWithConsul('workloads that are no pods', () => {
  const lab = useLab({ secured: true, services: ['gateway'] });
  let bridge;
  beforeEach(async () => {
    bridge = await lab.startBridge();
  });
  const explain = async (name) => (await lab.fleet.muster(['explain', name])).stdout;

  it('are listed with tags, meta and a check that follows their health, and take their node with them', async () => {
    const annotations = { 'service-meta-team': 'blue', 'service-meta-muster-cluster': 'west' };
    const spec = { address: '198.51.100.1', ports: { admin: 1, http: 80 }, tags: ['v1'], weight: 3, annotations };
    const web = await lab.put(vmWorkload('web-1', 'web', spec));
    await expect
      .poll(() => lab.entries('web'))
      .toMatchObject([
        {
          Node: { Node: 'east-198-51-100-1-virtual', Address: '198.51.100.1', Meta: { 'synthetic-node': 'true' } },
          Service: {
            ...{ ID: 'web-1.default', Address: '198.51.100.1', Port: 80, Tags: ['v1'], Weights: { Passing: 3 } },
            Meta: { team: 'blue', 'managed-by': 'muster', 'muster-cluster': 'east', 'muster-workload': 'web-1' },
          },
          Checks: [{ CheckID: 'default/web-1.default', Status: 'passing', Output: 'It is healthy' }],
        },
      ]);
    for (const [result, Status, Output] of [
      ['warning', 'warning', 'It is degraded: kubernetes: warning'],
      ['failing', 'critical', 'It is unready: kubernetes: failing'],
    ]) {
      await lab.setCheck(web, result);
      await expect.poll(() => lab.entries('web')).toMatchObject([{ Checks: [{ Status, Output }] }]);
    }

    await lab.put(vmWorkload('web-1', 'web', { address: '198.51.100.2' }));
    await expect.poll(() => lab.entries('web')).toMatchObject([{ Service: { Address: '198.51.100.2', Tags: [] } }]);
    await lab.remove(web);
    await expect.poll(lab.nodes).toEqual(['lab']);
  });

  it("keep the meta of a definition in Consul's form, less the keys that Consul refuses", async () => {
    const meta = { path: '/a b', 'a.b': 'c', 'consul-x': 'y', 'managed-by': 'puppet' };
    await lab.put(vmWorkload('web-1', 'web', { consul: { meta } }));
    await expect
      .poll(() => lab.entries('web'))
      .toMatchObject([{ Service: { Meta: { path: '/a b', 'managed-by': 'muster' } } }]);
  });

  it('are listed only while their namespace is in the mesh', async () => {
    await lab.put(vmWorkload('lone-1', 'lone', { namespace: 'lone' }));
    await passes(bridge);
    expect(await lab.statuses('lone')).toEqual({});
    await lab.fleet.muster(['mesh', 'join', 'lone']);
    await expect.poll(() => lab.statuses('lone')).toEqual({ 'lone-1.lone': 'passing' });
    await lab.fleet.muster(['mesh', 'leave', 'lone']);
    await expect.poll(() => lab.statuses('lone')).toEqual({});
  });

  it("never join another namespace's service of the same name, unless the operator says so", async () => {
    const blue = (more) => vmWorkload('web-2', 'web', { namespace: 'blue', ...more });
    const first = await lab.put(vmWorkload('web-1', 'web'));
    await expect.poll(() => lab.statuses('web')).toEqual({ 'web-1.default': 'passing' });
    await lab.fleet.muster(['mesh', 'join', 'blue']);
    await lab.put(blue());
    await expect
      .poll(async () => [await lab.statuses('web'), await explain('blue/web-2')])
      .toEqual([
        { 'web-1.default': 'passing' },
        expect.stringContaining('the namespace default has the service web in Consul'),
      ]);
    await passes(bridge);
    expect(await lab.statuses('web')).toEqual({ 'web-1.default': 'passing' });

    await lab.remove(first);
    await expect.poll(() => lab.statuses('web')).toEqual({});
    await bridge.restart();
    await passes(bridge);
    expect(await lab.statuses('web')).toEqual({});
    await bridge.restart({ args: ['--orphan-grace', '100ms'] });
    await expect.poll(() => lab.statuses('web')).toEqual({ 'web-2.blue': 'passing' });

    await lab.put(first);
    await bridge.restart({ args: ['--shared-services', 'web'] });
    await expect.poll(() => lab.statuses('web')).toEqual({ 'web-1.default': 'passing', 'web-2.blue': 'passing' });
    await lab.put(blue({ annotations: { 'connect-service': 'blue-web' } }));
    await expect.poll(() => lab.statuses('blue-web')).toEqual({ 'web-2.blue': 'passing' });
    await expect.poll(() => metricOf(bridge, 'consul_problems')).toBe(0);
  });

  it("leave a name to the namespace that another mesh's bridge has listed under it", async () => {
    const Meta = { 'managed-by': 'muster', 'muster-cluster': 'west', 'muster-namespace': 'green' };
    const node = { Node: 'west-virtual', Address: '198.51.100.3', NodeMeta: { 'synthetic-node': 'true' } };
    await lab.consul.call('PUT', 'catalog/register', { ...node, Service: { ID: 'theirs', Service: 'web', Meta } });
    await lab.put(vmWorkload('web-1', 'web'));
    await expect.poll(() => explain('web-1')).toContain('the namespace green has the service web');
    await expect.poll(() => lab.statuses('web')).toEqual({ theirs: '' });
  });

  it('fail open without their tags, for as long as no instance is routable', async () => {
    const checks = [{ name: 'up', exec: { command: ['true'] } }];
    const db = { name: 'db-1', service: 'db', address: '198.51.100.4', tags: ['primary'], checks, cleanupAfter: '1h' };
    const agent = await lab.fleet.startAgent({ name: 'vm-1', workloads: [db] }, { isProcess: true });
    await expect.poll(() => lab.statuses('db')).toEqual({ 'db-1.default': 'passing' });
    await agent.kill();
    await lab.fleet.clock.runUntil(expect.poll(() => lab.fleet.health('db-1').state).toBe('unknown'));
    await expect
      .poll(() => lab.entries('db'))
      .toMatchObject([{ Service: { Tags: [] }, Checks: [{ Status: 'warning' }] }]);
    const other = await lab.put(vmWorkload('db-2', 'db'));
    await expect.poll(() => lab.statuses('db')).toEqual({ 'db-1.default': 'critical', 'db-2.default': 'passing' });
    await lab.remove(other);
    await expect.poll(() => lab.statuses('db')).toEqual({ 'db-1.default': 'warning' });
  });

  it('show why Consul refuses one, keep its state, and let the rest go on', async () => {
    await bridge.stop();
    const [bad] = await Promise.all([
      lab.put(vmWorkload('bad-1', 'batch', { annotations: { 'service-meta-a.b': 'c' } })),
      ...Array.from({ length: 60 }, (_, i) =>
        lab.put(vmWorkload(`good-${i}`, 'batch', { address: `198.51.100.${10 + (i % 2) * i}` })),
      ),
    ]);
    await bridge.restart();
    await expect.poll(async () => (await lab.entries('batch')).length).toBe(60);
    await expect.poll(() => metricOf(bridge, 'consul_problems')).toBe(1);
    await expect
      .poll(() => explain('bad-1'))
      .toMatch(/is healthy[^]*Consul: consul-bridge.east[^]*refused it: .*'a\.b'/);
    expect(problemsOf(bridge, bad)).toMatch(/^Consul refused it: .*invalid characters$/);

    await lab.put(vmWorkload('bad-1', 'batch'));
    await expect.poll(() => lab.statuses('batch')).toHaveProperty(['bad-1.default'], 'passing');
    await expect.poll(() => explain('bad-1')).not.toContain('Consul');
    expect(await metricOf(bridge, 'consul_problems')).toBe(0);
  });

  it('keep their check current while Consul refuses a change', async () => {
    await lab.put(vmWorkload('edited-1', 'edited'));
    await expect.poll(() => lab.statuses('edited')).toEqual({ 'edited-1.default': 'passing' });
    const edited = await lab.put(vmWorkload('edited-1', 'edited', { annotations: { 'service-meta-consul-x': 'y' } }));
    await expect.poll(() => problemsOf(bridge, edited)).toContain('reserved');
    await lab.setCheck(edited, 'failing');
    await expect.poll(() => lab.statuses('edited')).toEqual({ 'edited-1.default': 'critical' });
    await lab.remove(edited);
    await expect.poll(() => metricOf(bridge, 'consul_problems')).toBe(0);
  });

  it("never touch someone else's instance, even one that has taken the place of their own", async () => {
    await bridge.restart({ args: ['--audit-interval', '1h', '--adopt'] });
    const Node = 'east-198-51-100-200-virtual';
    const shop = await lab.put(vmWorkload('shop-1', 'shop', { address: '198.51.100.200' }));
    await expect.poll(() => lab.statuses('shop')).toEqual({ 'shop-1.default': 'passing' });
    for (const [ID, Meta] of Object.entries({
      'shop-1.default': {},
      'of-west': { 'managed-by': 'muster', 'muster-cluster': 'west' },
      'of-consul-k8s': { 'managed-by': 'consul-k8s-endpoints-controller', 'muster-cluster': 'east' },
    })) {
      const Service = { ID, Service: 'shop', Meta };
      await lab.consul.call('PUT', 'catalog/register', { Node, SkipNodeUpdate: true, Service });
    }
    const before = await lab.entries('shop');

    await lab.setCheck(shop, 'failing');
    await expect.poll(() => problemsOf(bridge, shop)).toContain('someone else registered the instance shop-1.default');
    await lab.remove(shop);
    await bridge.restart();
    await passes(bridge);
    expect(await lab.entries('shop')).toEqual(before);
  });
});
