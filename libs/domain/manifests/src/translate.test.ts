import { allKinds, Check, kinds } from '@muster/contracts';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import * as z from 'zod';
import { presentResource, schemaOf, translate, validateResource } from './index.ts';
import { anyResource, damaged } from './test/arbitraries.ts';
import { accepted, entries, errorsOf, native, warningsOf } from './test/documents.ts';

const workload = (spec, metadata?) => native('Workload', spec, metadata);
const withCheck = (check) => workload({ ports: { http: 80 }, checks: [{ name: 'up', ...check }] });
const tcp = { tcpSocket: { port: 80 } };
const only = (text) => [expect.stringContaining(text)];

describe('the kind of a document', () => {
  it.each([
    ['muster.dev/v1', 'Worklaod', 'kind: "Worklaod" is not a kind of muster.dev; did you mean Workload?'],
    ['muster.dev/v1', 'workloadgroup', 'did you mean WorkloadGroup?'],
    ['muster.dev/v1', 'Banana', 'kind: "Banana" is not a kind of muster.dev; write Workload, '],
    ['muster.dev/v1', 'Agent', 'kind: Agent is a record that Muster keeps by itself'],
    ['muster.dev/v1', 'WorkloadEntry', 'write networking.istio.io/v1, '],
    ['muster.dev/v2', 'Workload', 'apiVersion: "muster.dev/v2" has no Workload; write muster.dev/v1'],
    ['muster.io/v1', 'Workload', 'write muster.dev/v1'],
    ['mustre.dev/v1', 'Workload', 'write muster.dev/v1'],
    ['v1', 'Workload', 'write muster.dev/v1'],
    ['networking.istio.io/v2', 'WorkloadEntry', 'apiVersion: "networking.istio.io/v2" has no WorkloadEntry'],
    ['networking.istio.io/v1', 'WorkloadEntri', 'did you mean WorkloadEntry?'],
    [undefined, 'Workload', 'apiVersion: is missing; write muster.dev/v1'],
    ['muster.dev/v1', undefined, 'kind: is missing; write Workload, '],
  ])('is refused for %s %s', (apiVersion, kind, error) => {
    expect(errorsOf({ ...workload({}), apiVersion, kind })).toEqual(only(error));
  });

  it.each([
    ['v1', 'Service'],
    ['networking.istio.io/v1', 'ServiceEntry'],
    ['kueue.x-k8s.io/v1beta1', 'Workload'],
  ])('is skipped with a note for %s %s', (apiVersion, kind) => {
    expect(translate({ apiVersion, kind }, { namespace: 'default' })).toEqual({
      manifests: [],
      errors: [],
      warnings: [],
      notes: [{ field: 'kind', message: `"${kind}" of "${apiVersion}" is not for Muster; skipped` }],
    });
  });

  it('is pointed to when its key is misspelt', () => {
    expect(errorsOf({ apiversion: 'muster.dev/v1', kind: 'Workload' })).toEqual([
      'apiversion: is not a known field; did you mean apiVersion?',
    ]);
  });
});

describe('a workload', () => {
  it("has the kubelet's defaults in its checks, and ports as text", () => {
    expect(accepted(withCheck({ httpGet: { port: 80 } })).spec.checks).toEqual([
      Check.create({
        name: 'up',
        role: 'readiness',
        dialect: 'kubelet',
        httpGet: { port: '80', path: '/', scheme: 'HTTP' },
        periodSeconds: 10,
        timeoutSeconds: 1,
        successThreshold: 1,
        failureThreshold: 3,
      }),
    ]);
  });

  it('is in the default namespace unless it names one', () => {
    const namespaceOf = (document) =>
      translate(document, { namespace: 'shop' }).manifests[0].resource.metadata.namespace;
    expect([workload({}), workload({}, { namespace: 'bank' })].map(namespaceOf)).toEqual(['shop', 'bank']);
    expect(translate(workload({}), { namespace: 'a.b' }).errors).toMatchObject([{ field: 'metadata.namespace' }]);
  });

  it('takes only the source from its status, and nothing that a server sets', () => {
    const status = { managedBy: 'agent/vm-1', agent: 'vm-1', source: { kind: 'Pod', name: 'Web_1' } };
    expect(accepted({ ...workload({}, { uid: 'u', generation: 3 }), status })).toEqual(
      kinds.Workload.codec.create({
        metadata: { name: 'web-1', namespace: 'default' },
        status: { source: status.source },
      }),
    );
  });

  it.each(['192.0.2.1', '2001:db8::1', 'vm-1', 'VM.Example.com.', 'unix:///run/a.sock', 'unix://@a'])(
    'may have the address %s',
    (address) => expect(accepted(workload({ address })).spec.address).toBe(address),
  );

  it.each([
    '192.0.2.300',
    '192.0.2.1:80',
    'http://a',
    'a b',
    'a\nb',
    'fe80::1%eth0',
    '\u212a',
    'unix://a',
    'unix://@',
    'unix:///a/',
  ])('may not have the address %j', (address) =>
    expect(errorsOf(workload({ address }))).toEqual(only('spec.address: ')),
  );

  it.each([
    ['192.0.2.1', '192.0.2.2'],
    ['vm.example.com', '2001:db8::1'],
    ['192.0.2.1', 'vm.example.com'],
    [undefined, '2001:db8::1'],
  ])('may not pair the address %s with %s', (address, secondaryAddress) =>
    expect(errorsOf(workload({ address, secondaryAddress }))).toEqual(only('spec.secondaryAddress: does not pair')),
  );

  it.each([
    ['a name with a wildcard', workload({}, { name: 'a.*' }), 'metadata.name: "a.*" is not a valid name'],
    [
      'a label key with a space',
      workload({}, { labels: { 'a b': '' } }),
      'metadata.labels["a b"]: "a b" is not a valid key',
    ],
    [
      'a label value with a slash',
      workload({}, { labels: { a: 'b/c' } }),
      'metadata.labels.a: "b/c" is not a valid label value',
    ],
    ['a number whose spelling is lost', workload({}, { labels: { v: 1.1 } }), 'is 1.1, not text; put it in quotes'],
    ['the label __proto__', workload({}, { labels: JSON.parse('{"__proto__": "a"}') }), 'has the key "__proto__"'],
    [
      'a field in the wrong place',
      workload({ labels: {} }),
      'spec.labels: is not a known field; remove it, or use address, ',
    ],
    ['a line break in a tag', workload({ tags: ['a\nb'] }), 'spec.tags[0]: holds a line break'],
    [
      'ports on a socket',
      workload({ address: 'unix://@a', ports: { a: 1 } }),
      'spec.ports: cannot go with a Unix socket',
    ],
    ['a misspelt choice', workload({ reporting: 'Required' }), 'did you mean required?'],
    ['a check without a handler', withCheck({}), 'has no handler; add httpGet, tcpSocket, grpc, tls, dns, exec or ttl'],
    ['a check with two handlers', withCheck({ ...tcp, ttl: '1s' }), 'has tcpSocket and ttl; keep one handler'],
    ['a misspelt handler', withCheck({ http_get: { port: 80 } }), 'did you mean httpGet?'],
    ['a misspelt required field', withCheck({ grpc: { prot: 80 } }), 'did you mean port?'],
    ['a shortened field', withCheck({ ...tcp, timeout: 1 }), 'did you mean timeoutSeconds?'],
    [
      'an unknown port name',
      withCheck({ grpc: { port: 'htpp' } }),
      'grpc.port: no port is named "htpp"; did you mean http?',
    ],
    ['a port named like a method', withCheck({ grpc: { port: 'toString' } }), 'no port is named "toString"'],
    ['port 0', withCheck({ tcpSocket: { port: 0 } }), '0 is not a port'],
    ['port 65536 as text', withCheck({ tcpSocket: { port: '65536' } }), '65536 is not a port'],
    ['a period of 0', withCheck({ ...tcp, periodSeconds: 0 }), 'periodSeconds: is 0; write at least 0.01'],
    ['half a threshold', withCheck({ ...tcp, failureThreshold: 1.5 }), 'is 1.5; write a whole number'],
    [
      'a liveness check that needs two successes',
      withCheck({ ...tcp, role: 'liveness', successThreshold: 2 }),
      'must be 1',
    ],
    ['a startup check that sets a tag', withCheck({ ...tcp, role: 'startup', setsTag: 'a' }), 'role: has no effect'],
    ['a ttl of 0', withCheck({ ttl: '0s' }), '"0s" is too short'],
    ['a ttl that no timer holds', withCheck({ ttl: '577h' }), '"577h" is too long; write at most 576h'],
    ['an empty command', withCheck({ exec: { command: [] } }), 'command: names no program'],
    ['a command line', withCheck({ exec: { command: 'ls -l' } }), 'command: is the text "ls -l"; write a list'],
    [
      'a line break in a header',
      withCheck({ httpGet: { port: 80, httpHeaders: [{ name: 'A', value: 'b\r\nC: d' }] } }),
      'value: holds a character that a header cannot carry',
    ],
    [
      'two checks of one name',
      workload({ checks: Array(2).fill({ name: 'up', ...tcp }) }),
      'spec.checks[1].name: "up" is the name of an earlier check',
    ],
    ['too long annotations', native('Workload', {}, { annotations: { a: 'x'.repeat(256 * 1024) } }), 'within 256 KiB'],
    [
      'more than fits a message',
      withCheck({ exec: { command: ['a'.repeat(600_000)] } }),
      'keep a resource within 512 KiB',
    ],
  ])('is refused for %s', (_name, document, error) => {
    expect(errorsOf(document)).toEqual(only(error));
  });

  it.each([
    ['labels', 256, (n) => workload({}, { labels: entries(n, 'v') })],
    ['annotations', 256, (n) => workload({}, { annotations: entries(n, 'v') })],
    ['bytes of annotations', 256 * 1024, (n) => workload({}, { annotations: { a: 'v'.repeat(n - 1) } })],
    ['ports', 128, (n) => workload({ ports: entries(n, 80) })],
    ['characters in a port name', 62, (n) => workload({ ports: { ['a'.repeat(n)]: 80 } })],
    ['tags', 1024, (n) => workload({ tags: Object.keys(entries(n, '')) })],
    ['checks', 64, (n) => workload({ checks: Object.keys(entries(n, '')).map((name) => ({ name, ...tcp })) })],
  ])('has a limit on its %s of %i', (_name, most, make) => {
    expect(errorsOf(make(most))).toEqual([]);
    expect(errorsOf(make(most + 1))).toHaveLength(1);
  });

  it('gets a warning for checks that no agent will run', () => {
    const document = workload({ reporting: 'ignored', checks: [{ name: 'up', ...tcp }] });
    expect(warningsOf(document)).toEqual(only('spec.checks: never run'));
  });
});

it('only warns of a port that a group lacks, since an agent may add it', () => {
  const group = native('WorkloadGroup', { checks: [{ name: 'up', tcpSocket: { port: 'admin' } }] });
  expect(accepted(group).spec.checks[0].tcpSocket.port).toBe('admin');
  expect(warningsOf(group)).toEqual(only('spec.checks[0].tcpSocket.port: unless each agent adds it, no port is named'));
});

describe('a maintenance', () => {
  const maintenance = (spec) => native('Maintenance', spec);

  it.each([{ selector: {} }, { workloads: ['a'] }, { service: 'web' }, { agent: 'vm-1' }])(
    'may select by %j',
    (spec) => {
      expect(accepted(maintenance(spec)).spec).toMatchObject(spec);
    },
  );

  it.each([{}, { selector: null }, { workloads: [] }, { service: '', reason: 'a' }])(
    'selects nothing with %j',
    (spec) => {
      expect(errorsOf(maintenance(spec))).toEqual(only('spec: selects nothing'));
    },
  );

  it('ends at a time in UTC', () => {
    const { until } = accepted(maintenance({ selector: {}, until: '2026-01-05T00:30:00+01:00' })).spec;
    expect(until).toBe('2026-01-04T23:30:00.000Z');
  });

  it.each(['2026-01-05T10:00:00', '2026-01-05', '2026-02-30T10:00:00Z', 'tomorrow'])('cannot end at %s', (until) => {
    expect(errorsOf(maintenance({ selector: {}, until }))).toEqual(only(`spec.until: "${until}" is not a time`));
  });

  it.each([
    [{ app: 'web' }, 'selector.app: is not a known field; remove it, or use matchLabels or matchExpressions'],
    [{ matchLabels: null }, 'spec.selector: has only fields with no value'],
    [{ matchExpressions: [{ key: 'a', operator: 'In' }] }, 'values: is empty'],
    [{ matchExpressions: [{ key: 'a', operator: 'Exists', values: ['b'] }] }, 'values: does not go with Exists'],
  ])('cannot have the selector %j', (selector, error) => {
    expect(errorsOf(maintenance({ selector }))).toEqual(only(error));
  });
});

it('turns a damaged document into errors or a valid message, and leaves it as it was', () => {
  fc.assert(
    fc.property(
      anyResource.chain(({ kind, resource }) => damaged(presentResource(kind, resource))),
      (document) => {
        const before = JSON.stringify(document);
        const { manifests, errors, notes } = translate(document, { namespace: 'default' });
        expect(manifests.length + Math.sign(errors.length) + notes.length).toBe(1);
        for (const { kind, resource } of manifests) expect(validateResource(kind, resource)).toEqual([]);
        for (const { message } of errors) expect(message).toContain('; ');
        expect(JSON.stringify(document)).toBe(before);
      },
    ),
    { seed: 1, numRuns: 150 },
  );
});

it.each(allKinds.filter(({ appliable }) => appliable))('$name has a JSON schema that describes each field', (kind) => {
  const undescribed = ({ properties = {}, items }, path) => [
    ...(items ? undescribed(items, path) : []),
    ...Object.entries(properties).flatMap(([name, field]) => [
      ...(field.description ? [] : [`${path}.${name}`]),
      ...undescribed(field, `${path}.${name}`),
    ]),
  ];
  const schema = z.toJSONSchema(schemaOf(kind), { io: 'input' });
  expect(undescribed(schema, kind.name)).toEqual([]);
  expect(Object.keys(schema.properties.spec.properties).sort()).toEqual(Object.keys(kind.codec.create().spec).sort());
});
