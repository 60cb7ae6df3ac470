import { readFileSync } from 'node:fs';
import { isInstalled } from '@muster/testing/lab';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { CHART, helm, objectsIn, printed } from './support/chart.ts';

const render = async (values) => objectsIn(await helm(['template', 'muster', CHART, '-n', 'ops'], values));
const ofKind = (objects, kind) => objects.filter((object) => object.kind === kind);
const byName = (objects) => Object.fromEntries(objects.map((each) => [`${each.kind}/${each.metadata.name}`, each]));

describe.runIf(isInstalled('helm'))('the rendered chart', () => {
  it.each([
    ['rbac', {}],
    ['rbac --secret-namespaces capi', { secretNamespaces: ['capi'] }],
    ['rbac --manage all --bind-roles view,a:b', { manage: ['all'], bindRoles: ['view', 'a:b'] }],
    [
      'rbac --adapters istio,cluster-api,pods --manage istio,cluster-api',
      { adapters: ['istio', 'cluster-api', 'pods'], allowWrites: ['istio'], manage: ['cluster-api'] },
    ],
    ['rbac --manage resources,admission', { crds: true, admission: { enabled: true } }],
  ])('has the rights of "muster kubernetes %s"', async (line, kubernetes) => {
    const [objects, want] = await Promise.all([render({ kubernetes }), printed(`${line} -n ops`)]);
    const rights = objects.filter(({ kind }) => /Role|ServiceAccount/.test(kind));
    expect(byName(rights)).toEqual(byName(objectsIn(want)));
  });

  it('switches, scales and upgrades a service without touching another', async () => {
    const services = { notifier: { enabled: false }, auth: { replicas: 1 }, remediation: { tag: '9.9.9' } };
    const [before, after] = (await Promise.all([render(), render({ services })])).map(byName);
    const changed = Object.keys(before).filter((key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]));
    expect(Object.fromEntries(changed.map((key) => [key, after[key]?.spec]))).toMatchObject({
      'Deployment/muster-notifier': undefined,
      'PodDisruptionBudget/muster-notifier': undefined,
      'Deployment/muster-auth': { replicas: 1 },
      'PodDisruptionBudget/muster-auth': undefined,
      'Deployment/muster-remediation': { template: { spec: { containers: [{ image: 'muster/remediation:9.9.9' }] } } },
    });
    expect(changed).toHaveLength(5);
  });

  it.each([
    { registry: '', image: 'muster/auth:1', imagePullPolicy: 'Never' },
    { registry: 'example.com/ops/', image: 'example.com/ops/muster/auth:1', imagePullPolicy: 'IfNotPresent' },
  ])(
    'pulls $imagePullPolicy with the registry $registry, and passes on the replicas',
    async ({ registry, ...want }) => {
      const objects = await render({ image: { registry }, defaults: { tag: '1' }, nats: { replicas: 3 } });
      const [container] = ofKind(objects, 'Deployment')[0].spec.template.spec.containers;
      expect(container).toMatchObject({ ...want, env: [{ name: 'MUSTER_REPLICAS', value: '3' }] });
    },
  );

  it('tells the gateway of a proxy only when its own TLS is switched off', async () => {
    const gatewayIn = async (values) =>
      JSON.stringify(byName(await render(values))['Deployment/muster-gateway'].spec.template.spec.containers);
    expect((await gatewayIn({})).match(/--tls-cert|BEHIND_TLS_PROXY/g)).toEqual(['--tls-cert']);
    const plain = await gatewayIn({ services: { gateway: { tls: false } } });
    expect(plain.match(/--tls-cert|BEHIND_TLS_PROXY/g)).toEqual(['BEHIND_TLS_PROXY']);
  });

  it("gives the Prometheus Operator the rules, and a monitor that selects every pod's probe port", async () => {
    const objects = await render({ monitoring: { prometheusOperator: true, labels: { release: 'stack' } } });
    expect(ofKind(objects, 'PrometheusRule')[0]).toMatchObject({
      metadata: { labels: { release: 'stack' } },
      spec: parse(readFileSync(`${CHART}/monitoring/alerts.yaml`, 'utf8')),
    });
    const { selector, podMetricsEndpoints } = ofKind(objects, 'PodMonitor')[0].spec;
    for (const { metadata, spec } of ofKind(objects, 'Deployment').map((each) => each.spec.template)) {
      expect(metadata.labels).toMatchObject(selector.matchLabels);
      expect(spec.containers[0].ports[0].name).toBe(podMetricsEndpoints[0].port);
    }
  });

  it.each([
    ['services.gatway is no service; choose from auth,', { services: { gatway: { replicas: 3 } } }],
    ['replica', { services: { gateway: { replica: 3 } } }],
    ['kubernetes.manage: "isto" is no adapter', { kubernetes: { manage: ['isto'] } }],
    ['kubernetes.crds needs resources', { kubernetes: { adapters: ['pods'], crds: true } }],
    ['no adapter reads Secrets', { kubernetes: { adapters: ['pods', 'resources'], secretNamespaces: ['capi'] } }],
    ['needs its authority', { kubernetes: { admission: { enabled: true, secretName: 'own' } } }],
    [
      'while no kube-bridge runs',
      { kubernetes: { admission: { enabled: true } }, services: { 'kube-bridge': { replicas: 0 } } },
    ],
  ])('refuses bad values, saying %s', async (message, values) => {
    await expect(render(values)).rejects.toThrow(message);
  });
});
