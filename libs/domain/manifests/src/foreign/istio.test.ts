import { Check, kinds, Workload } from '@muster/contracts';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { presentResource, translate } from '../index.ts';
import { damaged } from '../test/arbitraries.ts';
import { accepted, errorsOf, warningsOf } from '../test/documents.ts';

const HEALTH_CHECKS = 'proxy.istio.io/health-checks-enabled';

const object = (kind, spec, metadata?) => ({
  apiVersion: 'networking.istio.io/v1',
  kind,
  metadata: { name: 'vm', ...metadata },
  spec,
});
const entry = (spec?, metadata?) => object('WorkloadEntry', { address: '192.0.2.1', ...spec }, metadata);
const group = (spec?, metadata?) => object('WorkloadGroup', { template: {}, ...spec }, metadata);
const tcp = { tcpSocket: { port: 80 } };
const instance = { ports: { http: 80 }, network: 'dc1', locality: 'eu/a', weight: 2, serviceAccount: 'web' };
const only = (text) => [expect.stringContaining(text)];

describe('a WorkloadEntry', () => {
  it.each(['v1', 'v1beta1', 'v1alpha3'])('in %s becomes a workload', (version) => {
    const apiVersion = `networking.istio.io/${version}`;
    const document = { ...entry({ ...instance, labels: { app: 'web' } }), apiVersion };
    expect(warningsOf(document)).toEqual([]);
    expect(accepted(document)).toEqual(
      Workload.create({
        metadata: { name: 'vm', namespace: 'default', labels: { app: 'web' } },
        spec: { ...instance, service: 'web', address: '192.0.2.1', reporting: 'ignored' },
        status: { source: { apiVersion, kind: 'WorkloadEntry', namespace: 'default', name: 'vm' } },
      }),
    );
  });

  it.each([
    ...['1', 't', 'T', 'true', 'True', 'TRUE'].map((value) => [value, 'required']),
    ...['', 'false', 'yes', 'tRUE'].map((value) => [value, 'advisory']),
  ])('with the health-checks annotation %j has reporting %s', (value, reporting) => {
    expect(accepted(entry({}, { annotations: { [HEALTH_CHECKS]: value } })).spec.reporting).toBe(reporting);
  });

  it.each([
    [{ 'service.istio.io/canonical-name': 'a', 'app.kubernetes.io/name': 'b', app: 'c' }, 'a'],
    [{ 'app.kubernetes.io/name': 'b', app: 'c' }, 'b'],
    [{ 'app.kubernetes.io/name': '', app: 'c' }, 'c'],
    [{}, 'vm'],
    [{ app: 'My_App' }, 'My_App'],
    [{ app: 'my..app' }, expect.stringMatching(/^my\.app-[0-9a-f]{8}$/)],
  ])('with the labels %j has its canonical service', (labels, service) => {
    expect(accepted(entry({ labels })).spec.service).toEqual(service);
  });

  it("merges its labels, and the object's own win", () => {
    const { metadata } = accepted(entry({ labels: { a: '1', b: '1' } }, { labels: { b: '2' } }));
    expect(metadata.labels).toEqual({ a: '1', b: '2' });
  });

  it.each([
    [{ locality: 'a.b', labels: { 'istio-locality': 'c' } }, 'a.b'],
    [{ labels: { 'topology.istio.io/locality': 'a.b', 'istio-locality': 'c' } }, 'a/b'],
    [{ locality: '', labels: { 'istio-locality': 'a.b.c' } }, 'a/b/c'],
    [{ labels: { 'istio-locality': 'a.b/c' } }, 'a.b/c'],
  ])('with %j has the locality %s', (spec, locality) => {
    expect(accepted(entry(spec)).spec.locality).toBe(locality);
  });

  it('takes a weight of 0 for none', () => {
    expect(accepted(entry({ weight: 0 })).spec.weight).toBeUndefined();
  });

  it('gets a valid name, and keeps the original in its source', () => {
    const { metadata, status } = accepted(entry({}, { name: 'VM-2001-db8--' }));
    expect([metadata.name, status.source.name]).toEqual([
      expect.stringMatching(/^vm-2001-db8-\w{8}$/),
      'VM-2001-db8--',
    ]);
  });

  it("takes nothing from the cluster's and istiod's records", () => {
    const annotations = { 'istio.io/workloadController': 'istiod-1', 'istio.io/connectedAt': 'unreadable' };
    const status = { conditions: [{ type: 'Healthy', status: 'True' }], source: { name: 'other' } };
    const live = { ...entry({}, { annotations, uid: 'u', resourceVersion: '7' }), status };
    expect(translate(live, { namespace: 'a' })).toStrictEqual(translate(entry(), { namespace: 'a' }));
  });
});

describe('a WorkloadGroup', () => {
  it("becomes a group whose template has both sets of labels, but not the object's own", () => {
    const document = group(
      {
        metadata: { labels: { app: 'web', b: '2' }, annotations: { c: '3' } },
        template: { ...instance, labels: { a: '1', b: '1' } },
      },
      { labels: { app: 'other' } },
    );
    const { spec, metadata, status } = presentResource(kinds.WorkloadGroup, accepted(document));
    expect(spec).toEqual({
      template: { ...instance, service: 'web', labels: { app: 'web', a: '1', b: '2' }, annotations: { c: '3' } },
      cleanupAfter: '10s',
    });
    expect(metadata.labels).toEqual({ app: 'other' });
    expect(status.source).toMatchObject({ kind: 'WorkloadGroup', name: 'vm' });
  });

  it('turns the label istio-locality into the locality', () => {
    const { locality, labels } = accepted(group({ template: { labels: { 'istio-locality': 'eu.a' } } })).spec.template;
    expect([locality, labels]).toEqual(['eu/a', {}]);
  });

  it.each([{}, { periodSeconds: 0, timeoutSeconds: 0, successThreshold: 0, failureThreshold: 0 }])(
    "has Istio's defaults in a probe with %j",
    (numbers) => {
      expect(accepted(group({ probe: { httpGet: { port: 80, scheme: '' }, ...numbers } })).spec.checks).toEqual([
        Check.create({
          name: 'ready',
          role: 'readiness',
          dialect: 'istio',
          httpGet: { port: '80', path: '/', scheme: 'HTTP' },
          periodSeconds: 10,
          timeoutSeconds: 1,
          successThreshold: 1,
          failureThreshold: 1,
        }),
      ]);
    },
  );

  it.each([
    [{ grpc: { port: 9, service: 'a.B' } }, { grpc: { port: '9', service: 'a.B' } }],
    [{ exec: { command: ['test', '-f', 'a'] } }, { exec: { command: ['test', '-f', 'a'] } }],
    [
      { ...tcp, initialDelaySeconds: 5, periodSeconds: 4, timeoutSeconds: 3, successThreshold: 2, failureThreshold: 6 },
      { initialDelaySeconds: 5, periodSeconds: 4, timeoutSeconds: 3, successThreshold: 2, failureThreshold: 6 },
    ],
  ])('keeps the probe %j', (probe, check) => {
    expect(accepted(group({ probe })).spec.checks).toMatchObject([check]);
  });

  it.each([
    ['a probe', tcp, undefined, 'required'],
    ['a probe and a false annotation', tcp, 'false', 'required'],
    ['no probe and a true annotation', undefined, 'true', 'required'],
    ['no probe and a false annotation', undefined, 'false', ''],
    ['no probe', undefined, undefined, ''],
  ])('with %s lets its agents attach', (_name, probe, value, reporting) => {
    const annotations = value === undefined ? {} : { [HEALTH_CHECKS]: value };
    expect(accepted(group({ probe, metadata: { annotations } })).spec.template.reporting).toBe(reporting);
  });
});

it.each([
  ['spec.address', object('WorkloadEntry', { network: 'dc1' })],
  ['spec.template.address', group({ template: { address: '192.0.2.1' } })],
  ['spec.futureField', entry({ futureField: 1 })],
  ['spec.probe.grpc.host', group({ probe: { grpc: { port: 9, host: 'a' } } })],
  [
    'spec.metadata.annotations["proxy.istio.io/config"]',
    group({ metadata: { annotations: { 'proxy.istio.io/config': '' } } }),
  ],
  [
    'metadata.annotations["istio.io/autoRegistrationGroup"]',
    entry({}, { annotations: { 'istio.io/autoRegistrationGroup': 'a' } }),
  ],
])('warns of %s', (field, document) => {
  const { manifests, warnings } = translate(document, { namespace: 'default' });
  expect([manifests.length, warnings]).toMatchObject([1, [{ field }]]);
});

it.each([
  ['an entry without a spec', object('WorkloadEntry', undefined), 'spec: is missing'],
  ['an entry without an address', object('WorkloadEntry', {}), 'has neither an address nor a network'],
  ['a misspelt address', object('WorkloadEntry', { adress: '192.0.2.1' }), 'did you mean address?'],
  ['a misspelt probe', group({ porbe: tcp }), 'did you mean probe?'],
  ['ports on a socket', entry({ address: 'unix://@a', ports: { a: 1 } }), 'cannot go with a Unix socket'],
  ['a bad label', entry({ labels: { a: 'b/c' } }), 'spec.labels.a: "b/c" is not a valid label value'],
  ['a group without a template', object('WorkloadGroup', {}), 'spec.template: is missing'],
  ['a probe without a handler', group({ probe: {} }), 'spec.probe: has no handler'],
  ['a probe with two handlers', group({ probe: { ...tcp, grpc: { port: 9 } } }), 'keep one handler'],
  ['a negative number', group({ probe: { ...tcp, periodSeconds: -1 } }), 'is -1; write at least 0'],
  ['another scheme', group({ probe: { httpGet: { port: 80, scheme: 'FTP' } } }), 'httpGet.scheme: '],
  [
    'a bad header name',
    group({ probe: { httpGet: { port: 80, httpHeaders: [{ name: 'a*' }] } } }),
    'is not a header name',
  ],
  ['an empty command', group({ probe: { exec: { command: [] } } }), 'names no program'],
])('refuses %s', (_name, document, error) => {
  expect(errorsOf(document)).toEqual(only(error));
});

it('turns a damaged object into errors, or into a resource whose native form reads back the same', () => {
  const labels = { app: 'web', 'istio-locality': 'a.b' };
  const metadata = { labels, annotations: { [HEALTH_CHECKS]: 'true' } };
  const probe = { periodSeconds: 1, httpGet: { port: 80, path: '/a', httpHeaders: [{ name: 'A', value: 'b' }] } };
  const documents = [
    entry({ ...instance, labels }, metadata),
    group({ metadata, probe, template: { ...instance, labels } }),
  ];
  fc.assert(
    fc.property(fc.oneof(...documents.map(damaged)), (document) => {
      const { manifests, errors, notes } = translate(document, { namespace: 'default' });
      expect(manifests.length + Math.sign(errors.length) + notes.length).toBe(1);
      for (const { kind, resource } of manifests) expect(accepted(presentResource(kind, resource))).toEqual(resource);
    }),
    { seed: 1, numRuns: 250 },
  );
});
