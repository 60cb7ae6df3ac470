import { testContext } from '@muster/testing';
import { isInstalled, startCluster } from '@muster/testing/lab';
import { beforeEach, describe, expect, it } from 'vitest';
import { stepsUnder } from '../support/manual.ts';
import { consulAnnotations, metricOf, passes, useLab } from './lab.ts';

const INJECTED = consulAnnotations({ 'connect-inject-status': 'injected', 'connect-service-port': 'http' });
const MANAGED = consulAnnotations({ 'connect-inject-managed-by': 'consul-k8s-endpoints-controller' });
const PODS = ['legacy', 'managed', 'plain'];

describe.runIf(isInstalled('consul') && isInstalled('kubernetes'))('a Service with legacy and managed pods', () => {
  const lab = useLab({ secured: true, hasKubeBridge: true, services: ['gateway'] });
  let kube, bridge;
  const create = (items) =>
    kube.kubectl(['create', '-f', '-'], { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });
  const podOf = (name, annotations, labels) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, annotations, labels: { app: 'web', ...labels } },
    spec: {
      nodeName: 'n1',
      containers: [{ name: 'app', image: 'app', ports: [{ name: 'http', containerPort: 8080 }] }],
    },
  });
  function setReady(name, status) {
    const podIP = `198.51.100.${PODS.indexOf(name) + 1}`;
    const patch = { status: { phase: 'Running', hostIP: '127.0.0.1', podIP, conditions: [{ type: 'Ready', status }] } };
    return kube.kubectl(['patch', 'pod', name, '--subresource=status', '--type=merge', '-p', JSON.stringify(patch)]);
  }
  const listed = async () => ({ ...(await lab.statuses('web')), ...(await lab.statuses('web-sidecar-proxy')) });
  const statuses = (legacy, managed) => ({
    'legacy-web': legacy,
    ...(managed && { 'managed-web': managed, 'managed-web-sidecar-proxy': managed }),
    foreign: '',
  });

  beforeEach(async () => {
    kube = await startCluster(testContext().scope, { controllers: ['endpointslice'] });
    [bridge] = await Promise.all([
      lab.startBridge(),
      lab.fleet.startService('kube-bridge', {
        args: ['--cluster', 'east', '--adapters', 'pods', '--kubeconfig', kube.kubeconfig()],
      }),
    ]);
  });

  it('is handed over from consul-k8s and back, and its proxy keeps all that it had', async () => {
    const MARK = 'consul-k8s-endpoints-controller';
    const Meta = { 'managed-by': MARK, 'k8s-service-name': 'web', 'k8s-namespace': 'default' };
    const TaggedAddresses = { virtual: { Address: '10.96.0.9', Port: 80 } };
    const Proxy = {
      ...{ DestinationServiceName: 'web', DestinationServiceID: 'managed-web' },
      Config: { envoy_prometheus_bind_addr: '0.0.0.0:20200' },
      Expose: { Paths: [{ ListenerPort: 20_400, LocalPathPort: 8080, Path: '/ready' }] },
    };
    const theirs = [
      { ID: 'managed-web', Service: 'web', Port: 8080, TaggedAddresses },
      {
        ID: 'managed-web-sidecar-proxy',
        Service: 'web-sidecar-proxy',
        Kind: 'connect-proxy',
        Port: 20_000,
        TaggedAddresses,
        Proxy,
      },
    ];
    const node = { Node: 'n1-virtual', Address: '127.0.0.1', NodeMeta: { 'synthetic-node': 'true' } };
    const registerAsConsulK8s = () =>
      Promise.all(
        theirs.map((each) => lab.consul.call('PUT', 'catalog/register', { ...node, Service: { ...each, Meta } })),
      );
    const services = async () =>
      (await Promise.all(['web', 'web-sidecar-proxy'].map(lab.entries))).flat().map(({ Service }) => Service);
    const markedBy = (mark) => theirs.map((each) => ({ ...each, Meta: { 'managed-by': mark } }));
    const edit = (metadata) =>
      kube.kubectl(['patch', 'service', 'web', '--type=merge', '-p', JSON.stringify({ metadata })]);
    const problems = () => metricOf(bridge, 'consul_problems');

    await registerAsConsulK8s();
    const spec = { selector: { app: 'web' }, ports: [{ port: 80, targetPort: 8080 }] };
    await create([
      { apiVersion: 'v1', kind: 'Node', metadata: { name: 'n1' } },
      { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec },
      podOf('managed', INJECTED, MANAGED),
    ]);
    await setReady('managed', 'True');
    await expect.poll(problems).toBe(1);
    const pods = ['get', 'workloads', '-A', '-l', 'muster.dev/kind=Pod'];
    expect((await lab.fleet.muster(pods)).stdout).toContain('managed.web.east');
    expect(await services()).toMatchObject(markedBy(MARK));

    // For an ignored Service, consul-k8s removes each instance that has its mark, and that pod's token.
    await edit({ annotations: { 'muster.dev/manage': 'true' } });
    await expect.poll(services).toMatchObject(markedBy('muster'));
    await edit({ labels: consulAnnotations({ 'service-ignore': 'true' }) });
    await setReady('managed', 'False');
    await expect.poll(listed).toEqual({ 'managed-web': 'critical', 'managed-web-sidecar-proxy': 'critical' });
    await passes(bridge);
    const writes = await metricOf(bridge, 'consul_writes_total');
    await setReady('managed', 'True');
    await expect.poll(listed).toEqual({ 'managed-web': 'passing', 'managed-web-sidecar-proxy': 'passing' });
    await passes(bridge);
    expect(await metricOf(bridge, 'consul_writes_total')).toBe(writes + 2);
    expect(await services()).toMatchObject(markedBy('muster'));

    // It also removes a node whose last instance it has removed.
    await lab.consul.call('PUT', 'catalog/deregister', { Node: node.Node });
    await expect.poll(listed).toEqual({ 'managed-web': 'passing', 'managed-web-sidecar-proxy': 'passing' });

    const [[[, ...wayBack]]] = stepsUnder('docs/migrating.md', 'consul-k8s');
    await kube.kubectl(wayBack.map((word) => word.replaceAll("'", '')));
    await expect.poll(() => registerAsConsulK8s().then(problems)).toBe(1);
    await passes(bridge);
    expect(await services()).toMatchObject(markedBy(MARK));
  });

  it('follows both rules through readiness changes and deletion, and never touches a foreign instance', async () => {
    // The first is what the legacy pod's own sidecar does.
    await lab.consul.call('PUT', 'agent/service/register', { ID: 'legacy-web', Name: 'web', Address: '198.51.100.1' });
    await lab.consul.call('PUT', 'catalog/register', {
      ...{ Node: 'n1-virtual', Address: '127.0.0.1', NodeMeta: { 'synthetic-node': 'true' } },
      Service: { ID: 'foreign', Service: 'web', Meta: { 'k8s-service-name': 'web', 'k8s-namespace': 'default' } },
    });
    const others = async () => [await lab.consul.call('GET', 'agent/services'), (await lab.entries('web'))[0]];
    const before = await others();
    const spec = { selector: { app: 'web' }, ports: [{ port: 80, targetPort: 8080 }] };
    await create([
      { apiVersion: 'v1', kind: 'Node', metadata: { name: 'n1' } },
      { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec },
      podOf('legacy', INJECTED),
      podOf('managed', { ...INJECTED, ...consulAnnotations({ 'service-tags': 'v2,$POD_NAME' }) }, MANAGED),
      podOf('plain'),
    ]);

    await Promise.all([setReady('legacy', 'False'), setReady('managed', 'True'), setReady('plain', 'True')]);
    await expect.poll(listed).toEqual(statuses('critical', 'passing'));
    expect((await lab.entries('web')).at(-1)).toMatchObject({
      Node: { Node: 'n1-virtual' },
      Service: { Address: '198.51.100.2', Port: 8080, Tags: ['v2', 'managed'], Meta: { 'pod-name': 'managed' } },
    });
    await Promise.all([setReady('legacy', 'True'), setReady('managed', 'False')]);
    await expect.poll(listed).toEqual(statuses('passing', 'critical'));
    await setReady('managed', 'True');
    await expect.poll(listed).toEqual(statuses('passing', 'passing'));

    // With no kubelet to end them, they terminate until they are forced out.
    await kube.kubectl(['delete', 'pod', 'legacy', 'managed', '--wait=false']);
    await expect.poll(listed).toEqual(statuses('critical', 'critical'));
    await kube.kubectl(['delete', 'node/n1', 'pod/managed', 'pod/legacy', 'service/web', '--force']);
    await expect.poll(listed).toEqual(statuses('critical'));
    await expect.poll(() => lab.fleet.health('legacy.web.east').state).toBe('removed');
    await passes(bridge);
    expect(await others()).toEqual(before);
  });
});
