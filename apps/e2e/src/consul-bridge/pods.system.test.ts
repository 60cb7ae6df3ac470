import { kinds, MeshMember } from '@muster/contracts';
import { DEFAULT_MESH } from '@muster/domain/model';
import { applyResource } from '@muster/platform/store';
import { beforeEach, expect, it } from 'vitest';
import { describeWithConsul, passes, podWorkload, problemsOf, useLab } from './lab.ts';

describeWithConsul('a managed pod', () => {
  const lab = useLab();
  let bridge;
  beforeEach(async () => {
    bridge = await lab.startBridge();
  });
  const both = async (service) => [...(await lab.entries(service)), ...(await lab.entries(`${service}-sidecar-proxy`))];
  const checks = async (service) => (await both(service)).flatMap(({ Checks }) => Checks);
  const twice = (Status, Output) => Array(2).fill({ Status, ...(Output && { Output }) });
  const register = (Node, Service, Check) =>
    lab.consul.call('PUT', 'catalog/register', {
      ...{ Node, Address: '127.0.0.1', NodeMeta: { 'synthetic-node': 'true' } },
      ...{ SkipNodeUpdate: true, Service, Check },
    });

  it('is registered with its proxy, as consul-k8s names them, whether or not it is ready', async () => {
    const annotations = {
      'connect-service': 'Front_End',
      'connect-service-upstreams': 'db:1234, prepared_query:near:1235',
      'proxy-config-map': '{"protocol":"http"}',
      'service-meta-id': '$POD_NAME',
      'service-meta-k8s-namespace': 'other',
    };
    const pod = await lab.put(podWorkload('web-0', 'web', { annotations, spec: { tags: ['v1'] } }), 'failing');
    const Meta = {
      ...{ id: 'web-0', 'pod-name': 'web-0', 'pod-uid': 'uid-web-0', 'k8s-service-name': 'web' },
      ...{ 'k8s-namespace': 'default', 'managed-by': 'muster', 'muster-cluster': 'east', 'synthetic-node': 'true' },
    };
    const entry = (ID, more) => ({
      Node: { Node: 'n1-virtual', Address: '127.0.0.1', Meta: { 'synthetic-node': 'true' } },
      Service: { ID, Address: '198.51.100.7', Tags: ['v1'], Meta, ...more },
      Checks: [{ CheckID: `default/${ID}`, Name: 'Kubernetes Readiness Check', Type: 'kubernetes-readiness' }],
    });
    const Proxy = {
      ...{ DestinationServiceName: 'Front_End', DestinationServiceID: 'web-0-Front_End' },
      ...{ LocalServiceAddress: '127.0.0.1', LocalServicePort: 8080, Config: { protocol: 'http' } },
      Upstreams: [
        { DestinationType: 'service', DestinationName: 'db', LocalBindPort: 1234 },
        { DestinationType: 'prepared_query', DestinationName: 'near', LocalBindPort: 1235 },
      ],
    };
    await expect
      .poll(() => both('Front_End'))
      .toMatchObject([
        entry('web-0-Front_End', { Port: 8080 }),
        entry('web-0-Front_End-sidecar-proxy', { Kind: 'connect-proxy', Port: 20_000, Proxy }),
      ]);
    expect(await checks('Front_End')).toMatchObject(twice('critical', 'Pod "default/web-0" is not ready'));
    await lab.setCheck(pod, 'passing');
    await expect.poll(() => checks('Front_End')).toMatchObject(twice('passing', 'Kubernetes health checks passing'));
    await lab.remove(pod);
    await expect.poll(lab.nodes).toEqual(['lab']);
  });

  it('gets the address of its Service and the paths of its probes', async () => {
    await lab.put(podWorkload('web-0', 'web', { virtualAddress: '10.96.0.9:80', exposedPaths: '20400:8080:/ready' }));
    const TaggedAddresses = { virtual: { Address: '10.96.0.9', Port: 80 } };
    const Proxy = { Expose: { Paths: [{ ListenerPort: 20_400, LocalPathPort: 8080, Path: '/ready' }] } };
    await expect
      .poll(() => both('web'))
      .toMatchObject([{ Service: { TaggedAddresses } }, { Service: { TaggedAddresses, Proxy } }]);
  });

  it('has no proxy unless it is injected, and is not held up by plain pods beside it', async () => {
    await lab.put(podWorkload('plain', 'mixed', { consul: '', isInjected: false }));
    await lab.put(podWorkload('unplaced', 'mixed', { hostIp: '' }));
    await lab.put(podWorkload('bare', 'mixed', { isInjected: false }));
    await expect.poll(() => both('mixed')).toMatchObject([{ Service: { ID: 'bare-mixed' } }]);
    await lab.put(podWorkload('unplaced', 'mixed', { isInjected: false }));
    await expect.poll(() => lab.statuses('mixed')).toEqual({ 'bare-mixed': 'passing', 'unplaced-mixed': 'passing' });
  });

  it('drains while it terminates, and gives way to a successor with its name and address', async () => {
    await lab.put(podWorkload('db-0', 'db', { node: 'n2', isTerminating: true }));
    await expect.poll(() => checks('db')).toMatchObject(twice('critical', 'Pod "default/db-0" is terminating'));
    await lab.put(podWorkload('db-0', 'db', { node: 'n3', uid: 'next' }));
    const successor = { Node: { Node: 'n3-virtual' }, Service: { Meta: { 'pod-uid': 'next' } } };
    await expect.poll(() => both('db')).toMatchObject([successor, successor]);
    await expect.poll(lab.nodes).not.toContain('n2-virtual');
  });

  it("leaves nothing behind under its old name, and keeps a node that has someone else's service", async () => {
    await lab.put(podWorkload('api-0', 'api', { node: 'n4' }));
    await expect.poll(() => checks('api')).toHaveLength(2);
    await register('n4-virtual', { Service: 'theirs' });
    const pod = await lab.put(podWorkload('api-0', 'api', { node: 'n4', annotations: { 'connect-service': 'v2' } }));
    await expect.poll(async () => [(await both('api')).length, (await both('v2')).length]).toEqual([0, 2]);
    await lab.remove(pod);
    await expect.poll(() => both('v2')).toEqual([]);
    await passes(bridge);
    expect(await lab.entries('theirs')).toHaveLength(1);
  });

  it('is not registered with a bad upstream, but its checks are kept if it was before', async () => {
    const annotations = { 'connect-service-upstreams': 'db:http' };
    await lab.put(podWorkload('cart-0', 'cart'));
    await expect.poll(() => checks('cart')).toMatchObject(twice('passing'));
    const fresh = await lab.put(podWorkload('cart-1', 'cart', { annotations }));
    await expect.poll(() => problemsOf(bridge, fresh)).toContain('upstreams has "db:http"; write NAME:PORT');
    await lab.put(podWorkload('cart-0', 'cart', { annotations }), 'failing');
    await expect.poll(() => checks('cart')).toMatchObject(twice('critical'));
  });

  it('waits for its id while its namesake in another namespace has it', async () => {
    await bridge.restart({ args: ['--shared-services', 'kv'] });
    const member = { metadata: { namespace: 'blue', name: 'default' }, spec: { meshRef: DEFAULT_MESH } };
    await applyResource(lab.bus, kinds.MeshMember, MeshMember.create(member));
    const holders = async () => (await both('kv')).map(({ Service }) => Service.Meta['k8s-namespace']);
    const first = await lab.put(podWorkload('kv-0', 'kv'));
    await expect.poll(holders).toEqual(['default', 'default']);
    const second = await lab.put(podWorkload('kv-0', 'kv', { namespace: 'blue' }));
    await expect.poll(() => problemsOf(bridge, second)).toContain('another workload is the instance kv-0-kv');
    expect(await holders()).toEqual(['default', 'default']);
    await lab.remove(first);
    await expect.poll(holders).toEqual(['blue', 'blue']);
    await lab.setCheck(second, 'failing');
    await expect.poll(() => checks('kv')).toMatchObject(twice('critical'));
  });

  it('is left to consul-k8s until --adopt, which takes only the instances of its own pods', async () => {
    const Meta = {
      'managed-by': 'consul-k8s-endpoints-controller',
      'k8s-service-name': 'pay',
      'k8s-namespace': 'default',
    };
    for (const ID of ['pay-0-pay', 'pay-9-pay']) {
      const Check = { CheckID: `default/${ID}`, ServiceID: ID, Name: 'Kubernetes Readiness Check', Status: 'passing' };
      await register('n5-virtual', { ID, Service: 'pay', Meta }, Check);
    }
    const before = await both('pay');
    const pod = await lab.put(podWorkload('pay-0', 'pay', { node: 'n5' }), 'failing');
    await expect.poll(() => problemsOf(bridge, pod)).toContain('--adopt');
    expect(await both('pay')).toEqual(before);

    await bridge.restart({ args: ['--adopt'] });
    const adopted = { Service: { Meta: { 'managed-by': 'muster' } }, Checks: [{ Status: 'critical' }] };
    await expect.poll(() => both('pay')).toMatchObject([adopted, before[1], adopted]);
    await lab.remove(pod);
    await expect.poll(() => both('pay')).toEqual([before[1]]);
  });
});
