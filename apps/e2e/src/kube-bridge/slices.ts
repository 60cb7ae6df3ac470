import { kinds } from '@muster/contracts';
import { beforeEach, expect, it, vi } from 'vitest';
import { startLink } from './lab.ts';
import { CORE, declared, isReady, metricOf, SLICES, warningsAbout } from './services.ts';

const SERVICES = CORE('services');
const ARGS = ['--adapters', 'slices,pods'];

export function testSlices(lab) {
  let kube, api, fleet, startBridge, bridge, link;

  beforeEach(async () => {
    ({ kube, fleet, startBridge } = lab);
    ({ api } = kube);
    link = await startLink(kube);
    bridge = await startBridge(ARGS, { server: link.url });
  });

  const at = (name) => ({ namespace: 'default', name });
  const addService = (name, target = `default/${name}`, spec = {}) =>
    api.create(SERVICES, {
      metadata: { ...at(name), annotations: { 'muster.dev/service': target, 'muster.dev/register': 'true' } },
      spec: { ports: [{ name: 'http', port: 80 }], ...spec },
    });
  async function slicesOf(name) {
    const labelSelector = `kubernetes.io/service-name=${name},endpointslice.kubernetes.io/managed-by=muster.dev`;
    return (await api.read('/apis/discovery.k8s.io/v1/endpointslices', { query: { labelSelector } })).items;
  }
  const endpointsOf = async (name) =>
    (await slicesOf(name))
      .flatMap(({ endpoints, ports }) =>
        (endpoints ?? []).map(
          ({ addresses, conditions }) => `${addresses} ${ports?.[0].port}${conditions.ready ? '' : ' unready'}`,
        ),
      )
      .sort();
  const holds = (name, endpoints) => expect.poll(() => endpointsOf(name)).toEqual(endpoints);
  const setCheck = (name, check, status) => fleet.client().setCheck(at(name), check, { status, role: 'readiness' });
  const remove = (name) => fleet.client().delete(kinds.Workload, at(name));
  const writes = () => metricOf(bridge, 'muster_kube_writes_total');
  const SHOP = ['198.51.100.1 8080', '198.51.100.2 80', '2001:db8::1 80'];

  async function addShop() {
    await fleet.apply([
      declared('shop-1', 'shop', '198.51.100.1', { ports: { http: 8080 }, locality: 'eu/eu-1' }),
      declared('shop-2', 'shop', '198.51.100.2'),
      declared('shop-3', 'shop', '2001:DB8:0::1'),
    ]);
    const service = await addService('shop');
    await holds('shop', SHOP);
    return service;
  }

  async function addBig(length) {
    await fleet.apply(Array.from({ length }, (_, index) => declared(`big-${index}`, 'big', `203.0.113.${index + 10}`)));
    await expect.poll(() => fleet.totals.findLast(({ service }) => service === 'big')?.routable).toBe(length);
    await addService('big');
    await expect.poll(() => endpointsOf('big')).toHaveLength(length);
  }

  it('gives a Service the mesh’s workloads, and says which it leaves out', async () => {
    await fleet.apply([
      declared('shop-local', 'shop', '127.0.0.1'),
      declared('shop-named', 'shop', 'shop.example.com'),
      declared('shop-1', 'shop', '198.51.100.9', {}, 'outside'),
    ]);
    await addService('outside', 'outside/shop');
    const { metadata } = await addShop();
    const slices = await slicesOf('shop');
    expect(slices.map(({ addressType }) => addressType).sort()).toEqual(['IPv4', 'IPv4', 'IPv6']);
    expect(slices.flatMap(({ endpoints }) => endpoints[0].zone ?? [])).toEqual(['eu-1']);
    expect(slices[0].metadata.ownerReferences).toMatchObject([{ kind: 'Service', uid: metadata.uid }]);
    await expect
      .poll(async () => (await warningsAbout(api, 'shop')).sort())
      .toEqual([
        expect.stringContaining('default/shop-local is left out, since Kubernetes refuses the address "127.0.0.1"'),
        expect.stringContaining('default/shop-named is left out'),
      ]);
    expect(await slicesOf('outside')).toEqual([]);
    expect((await api.get(SERVICES, at('shop'))).metadata.resourceVersion).toBe(metadata.resourceVersion);
  });

  it('warns of an annotation that cannot take effect', async () => {
    await fleet.apply(declared('shop-1', 'shop', '198.51.100.1'));
    await addService('typo', 'shop');
    await addService('selects', 'default/shop', { selector: { app: 'shop' } });
    await expect.poll(() => warningsAbout(api, 'typo')).toEqual([expect.stringContaining('write NAMESPACE/SERVICE')]);
    await expect.poll(() => warningsAbout(api, 'selects')).toEqual([expect.stringContaining('with a selector')]);
    expect([await slicesOf('typo'), await slicesOf('selects')]).toEqual([[], []]);
  });

  it('follows an agent’s reports, and fails open when the agent falls silent', async () => {
    await addService('cache');
    const checks = [{ name: 'up', ttl: '1h' }];
    const workloads = [{ name: 'cache-1', service: 'cache', address: '198.51.100.5', checks, cleanupAfter: '1h' }];
    const agent = await fleet.startAgent({ name: 'vm-1', workloads }, { ready: true, isProcess: true });
    await holds('cache', ['198.51.100.5 80 unready']);
    await setCheck('cache-1', 'up', 'passing');
    await holds('cache', ['198.51.100.5 80']);
    await agent.kill();
    await lab.clock.runFor(30_000);
    await lab.later(() => fleet.health('cache-1').state).toBe('unknown');
    await fleet.apply(declared('cache-2', 'cache', '198.51.100.6', { reporting: 'required' }));
    await holds('cache', ['198.51.100.5 80', '198.51.100.6 80 unready']);
  });

  it('does not send the cluster its own pods, but those of another', async () => {
    await addService('mixed');
    await api.create(CORE('pods'), { metadata: at('mixed-0'), spec: { containers: [{ name: 'app', image: 'app' }] } });
    await api.patch(CORE('pods'), at('mixed-0'), { status: { podIP: '203.0.113.7' } }, 'status');
    await api.create(SLICES, {
      metadata: { ...at('mixed-pods'), labels: { 'kubernetes.io/service-name': 'mixed' } },
      addressType: 'IPv4',
      endpoints: [{ addresses: ['203.0.113.7'], targetRef: { kind: 'Pod', name: 'mixed-0' } }],
    });
    await expect.poll(() => fleet.health('mixed-0.mixed.east')?.state).toBe('healthy');
    await fleet.apply(declared('mixed-vm', 'mixed', '198.51.100.7'));
    await holds('mixed', ['198.51.100.7 80']);
    await startBridge(['--adapters', 'pods'], { name: 'west', user: 'observer' });
    await holds('mixed', ['198.51.100.7 80', '203.0.113.7 80']);
  });

  it('fills slices of 100, rewrites only the one that changed, and writes nothing at rest', async () => {
    await addService('misspelt', 'big');
    await addBig(210);
    expect((await slicesOf('big')).map(({ endpoints }) => endpoints.length)).toEqual([100, 100, 10]);
    const generations = async () => (await slicesOf('big')).map(({ metadata }) => metadata.generation);
    const before = await generations();
    // A new leader looks at everything, so any write that it made for nothing would be counted here.
    await bridge.restart();
    await setCheck('big-7', 'manual', 'failing');
    await expect.poll(() => endpointsOf('big')).toContain('203.0.113.17 80 unready');
    expect((await generations()).map((generation, i) => generation - before[i]).sort()).toEqual([0, 0, 1]);
    // A new process also offers its one warning again, which the API server has already.
    expect(await writes()).toBe(1 + 1);
  });

  it('repairs slices that someone edits or deletes', async () => {
    await addShop();
    const [first, second, third] = await slicesOf('shop');
    await api.patch(SLICES, first.metadata, { endpoints: [{ addresses: ['198.51.100.99'] }] });
    await api.patch(SLICES, second.metadata, { metadata: { labels: null, ownerReferences: null } });
    await api.delete(SLICES, at(third.metadata.name));
    await holds('shop', SHOP);
    expect((await slicesOf('shop')).map(({ metadata }) => metadata.ownerReferences.length)).toEqual([1, 1, 1]);
  });

  it('removes its slices, and no others, when the annotation or the Service goes, even while it is down', async () => {
    await Promise.all([addShop(), addBig(1)]);
    const labels = { 'kubernetes.io/service-name': 'shop' };
    await api.create(SLICES, { metadata: { ...at('shop-pods'), labels }, addressType: 'IPv4', endpoints: [] });
    await api.patch(SERVICES, at('shop'), { metadata: { annotations: { 'muster.dev/service': null } } });
    await expect.poll(() => slicesOf('shop')).toEqual([]);
    expect(await api.get(SLICES, at('shop-pods'))).toBeDefined();
    await bridge.stop();
    await api.delete(SERVICES, at('big'));
    await bridge.restart();
    await expect.poll(() => slicesOf('big')).toEqual([]);
  });

  it('catches up after the API server was away, without making any slice anew', async () => {
    await addBig(10);
    await setCheck('big-7', 'manual', 'failing');
    await expect.poll(() => endpointsOf('big')).toContain('203.0.113.17 80 unready');
    const uids = async () => (await slicesOf('big')).map(({ metadata }) => metadata.uid);
    const before = await uids();
    link.fail();
    await setCheck('big-7', 'manual', 'passing');
    await expect.poll(() => isReady(bridge)).toBe(false);
    await remove('big-8');
    link.heal();
    await expect.poll(async () => (await endpointsOf('big')).filter((line) => / 80$/.test(line))).toHaveLength(9);
    await expect.poll(() => endpointsOf('big')).toHaveLength(9);
    expect(await uids()).toEqual(before);
  });

  it('holds endpoints over when the store is lost, across a restart, until the hold ends', async () => {
    await Promise.all([addShop(), addBig(9)]);
    await fleet.nats.restart({ wipe: true });
    await bridge.restart();
    await vi.waitFor(() => fleet.apply(declared('shop-4', 'shop', '198.51.100.4')), { timeout: 30_000 });
    await holds('shop', [...SHOP, '198.51.100.4 80'].sort());
    expect(await endpointsOf('big')).toHaveLength(9);

    await fleet.apply(declared('shop-5', 'shop', '198.51.100.5'));
    await remove('shop-4');
    await holds('shop', [...SHOP, '198.51.100.5 80'].sort());

    await bridge.restart({ args: ['--cluster', 'east', ...ARGS, '--hold-instances', '1s'] });
    await lab.later(() => endpointsOf('shop')).toEqual(['198.51.100.5 80']);
    await holds('big', []);
  });
}
