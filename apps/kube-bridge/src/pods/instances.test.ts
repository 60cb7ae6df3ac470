import { CONSUL_PREFIX, podFactsOf } from '@muster/domain/model';
import { describe, expect, it } from 'vitest';
import { instanceOf } from './instances.ts';
import { isSkipped } from './opt-in.ts';
import { PODS } from './types.ts';

const consul = (values) => Object.fromEntries(Object.entries(values).map(([key, text]) => [CONSUL_PREFIX + key, text]));
const register = (value) => ({ 'muster.dev/register': value });
const injected = consul({ 'connect-inject-status': 'injected' });
const ready = { addresses: ['198.51.100.1'], conditions: { ready: true } };
const deletionTimestamp = '2026-01-05T10:00:00Z';

function evaluate({
  service = { labels: register('true') },
  status,
  endpoints = [ready],
  imported,
  node,
  probes,
  ...metadata
} = {}) {
  const containers = [
    { name: 'app', ...probes, ports: [{ name: 'web', containerPort: 8080 }, { containerPort: 8081 }] },
    { name: 'side', ports: [{ name: 'admin', containerPort: 9000 }] },
  ];
  const pod = PODS.slim({
    metadata: { name: 'web-0', namespace: 'shop', uid: 'u1', ...metadata },
    spec: { nodeName: 'n1', containers },
    status: { hostIP: '203.0.113.1', podIPs: [{ ip: '198.51.100.1' }], ...status },
  });
  const ports = [{ name: 'http', port: 8080 }];
  const spec = {
    clusterIP: '10.96.0.9',
    ports: [
      { name: 'admin', port: 81 },
      { name: 'http', port: 80 },
    ],
  };
  const listing = { service: { metadata: { name: 'web', ...service }, spec }, endpoints, ports, imported };
  return instanceOf(pod, listing, { cluster: 'east', node, consulAgent: '' });
}

it.each([
  ['nothing opts in', { service: {} }, false],
  ['its Service is annotated', { service: { annotations: register('true') } }, true],
  ['it is labelled', { service: {}, labels: register('true') }, true],
  ['it opts out of its Service’s choice', { annotations: register('false') }, false],
  ['it is injected', { service: {}, annotations: injected }, true],
  ['it asks for injection', { service: {}, annotations: consul({ 'connect-inject': 'true' }) }, true],
  ['its Service is ignored', { annotations: injected, service: { labels: consul({ 'service-ignore': 'T' }) } }, false],
  [
    'the ignore label is not true',
    { annotations: injected, service: { labels: consul({ 'service-ignore': 'yes' }) } },
    true,
  ],
  [
    'its Service is ignored to hand it over',
    {
      annotations: injected,
      service: { labels: consul({ 'service-ignore': 'true' }), annotations: { 'muster.dev/manage': 'true' } },
    },
    true,
  ],
  ['it names another Service', { annotations: consul({ 'kubernetes-service': 'other' }) }, false],
  ['it names this Service', { annotations: consul({ 'kubernetes-service': 'web' }) }, true],
  ['it has no address', { status: { podIPs: undefined } }, false],
  ['it is injected and has no host', { annotations: injected, status: { hostIP: undefined } }, false],
  ['it has left the Service', { endpoints: [], imported: evaluate().workload }, false],
  ['it has left the Service to shut down', { endpoints: [], imported: evaluate().workload, deletionTimestamp }, true],
  [
    'it shuts down without a lifecycle',
    { deletionTimestamp, annotations: consul({ 'enable-sidecar-proxy-lifecycle': 'false' }) },
    false,
  ],
  [
    'it shuts down without grace',
    { deletionTimestamp, annotations: consul({ 'sidecar-proxy-lifecycle-shutdown-grace-period-seconds': '0' }) },
    false,
  ],
])('whether a pod is an instance when %s', (_, given, want) => {
  expect(evaluate(given) !== undefined).toBe(want);
});

it.each([
  ['kube-system', ['kube-system'], [], true],
  ['shop', ['*'], [], false],
  ['shop', ['shop'], ['shop'], true],
  ['shop', ['shop'], ['*'], true],
  ['shop', ['other'], [], true],
])('whether %s is skipped with %j allowed and %j denied', (namespace, allowNamespaces, denyNamespaces, want) => {
  expect(isSkipped(namespace, { allowNamespaces, denyNamespaces })).toBe(want);
});

it.each([
  ['ready', {}, 'Kubernetes health checks passing'],
  [
    'listed as both ready and not',
    { endpoints: [ready, { ...ready, conditions: { ready: false } }] },
    'Pod "shop/web-0" is not ready',
  ],
  [
    'listed at an address that it had before',
    { status: { podIPs: [{ ip: '198.51.100.2' }] } },
    'Pod "shop/web-0" is not ready',
  ],
  [
    'published, though not serving',
    { endpoints: [{ ...ready, conditions: { ready: true, serving: false } }] },
    'Pod "shop/web-0" is not ready',
  ],
  ['being deleted, though listed as ready', { deletionTimestamp }, 'Pod "shop/web-0" is terminating'],
])('the check of a pod that is %s', (_, given, message) => {
  expect(evaluate(given).result).toMatchObject({
    status: message.endsWith('passing') ? 'passing' : 'failing',
    message,
  });
});

it.each([
  ['both families', ['2001:db8::1', '198.51.100.1'], ['198.51.100.1', '2001:db8::1']],
  ['IPv4', ['198.51.100.1'], ['198.51.100.1', undefined]],
  ['IPv6', ['2001:db8::1'], ['2001:db8::1', undefined]],
])('the addresses of a dual-stack pod behind a Service of %s', (_, listed, want) => {
  const status = { podIPs: [{ ip: '198.51.100.1' }, { ip: '2001:db8::1' }] };
  const { spec } = evaluate({ status, endpoints: listed.map((ip) => ({ ...ready, addresses: [ip] })) }).workload;
  expect([spec.address, spec.secondaryAddress]).toEqual(want);
});

describe('a pod’s workload', () => {
  const factsOf = ({ workload }) => podFactsOf({ ...workload, status: { source: { kind: 'Pod' } } });
  const probeAt = (port) => ({ readinessProbe: { httpGet: { path: '/ready', port } } });
  const original = (port) =>
    JSON.stringify({
      spec: { containers: [{ name: 'app', ports: [{ name: 'web', containerPort: 8080 }], ...probeAt(port) }] },
    });
  const enabled = { 'transparent-proxy-status': 'enabled' };

  it.each([
    ['is not transparent', {}, [false, '', '']],
    ['the injector made transparent', enabled, [true, '10.96.0.9:80', '']],
    ['the CNI plugin has set up', { 'transparent-proxy-status': 'complete' }, [true, '10.96.0.9:80', '']],
    ['took a probe over', { ...enabled, 'original-pod': original('web') }, [true, '10.96.0.9:80', '20400:8080:/ready']],
    ['left a probe alone', { ...enabled, 'original-pod': original(20_400) }, [true, '10.96.0.9:80', '']],
    ['has a broken copy of the pod', { ...enabled, 'original-pod': 'null' }, [true, '10.96.0.9:80', '']],
  ])('describes a proxy that %s', (_, annotations, want) => {
    const facts = factsOf(evaluate({ annotations: { ...injected, ...consul(annotations) }, probes: probeAt(20_400) }));
    expect([facts.isTransparent, facts.virtualAddress, facts.exposedPaths]).toEqual(want);
  });

  const port = (value, more) => consul({ 'connect-service-port': value, ...more });

  it.each([
    ['the slice', {}, { http: 8080 }, 'http', 0],
    ['a name in any container', port('admin'), { admin: 9000 }, 'admin', 0],
    ['a number', port('7000'), { default: 7000 }, 'default', 0],
    [
      'a list with a default',
      port('8080, admin', { 'connect-service-default-port': '9000' }),
      { http: 8080, admin: 9000 },
      'admin',
      0,
    ],
    [
      'the first container, like the injector',
      consul({ 'connect-inject': 'true' }),
      { web: 8080, 'port-8081': 8081 },
      'web',
      0,
    ],
    ['nowhere if they do not resolve', port('nope,70000'), {}, '', 2],
  ])('takes its ports from %s', (_, annotations, ports, mainPort, warnings) => {
    const instance = evaluate({ annotations });
    expect(instance.workload.spec.ports).toEqual(ports);
    expect(factsOf(instance).mainPort).toBe(mainPort);
    expect(instance.warnings).toHaveLength(warnings);
  });

  it.each([
    ['api', /^api$/, 0],
    ['My_API', /^My_API$/, 0],
    ['my api', /^my-api-[0-9a-f]{8}$/, 0],
    ['a,b', /^web$/, 1],
  ])('is named after the annotation %s', (name, service, warnings) => {
    const instance = evaluate({ annotations: consul({ 'connect-service': name }) });
    expect(instance.workload.spec.service).toMatch(service);
    expect(instance.warnings).toHaveLength(warnings);
  });

  it.each([
    [
      { annotations: injected, labels: consul({ 'connect-inject-managed-by': 'consul-k8s-endpoints-controller' }) },
      'managed',
      true,
    ],
    [{ annotations: injected, labels: consul({ 'connect-inject-managed-by': 'other' }) }, 'legacy', true],
    [{ annotations: consul({ 'connect-inject': 'true' }) }, 'managed', false],
    [{}, '', false],
  ])('says how Consul is to treat it (%#)', (given, role, isInjected) => {
    expect(factsOf(evaluate(given))).toMatchObject({ consul: role, isInjected });
  });

  it('keeps only Consul’s annotations, less the copy of the pod, and no pod can forge the bridge’s', () => {
    const annotations = {
      ...consul({ 'original-pod': '{}', 'service-meta-a': 'b' }),
      'muster.dev/consul': 'managed',
      x: 'y',
    };
    const { metadata } = evaluate({ annotations, labels: { 'muster.dev/kind': 'Node' } }).workload;
    expect(Object.keys(metadata.annotations).filter((key) => /consul|^x$/.test(key))).toEqual([
      `${CONSUL_PREFIX}service-meta-a`,
    ]);
    expect(metadata.labels['muster.dev/kind']).toBe('Pod');
  });
});
