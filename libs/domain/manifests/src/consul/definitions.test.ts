import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { damaged } from '../test/arbitraries.ts';
import { readConsul } from '../test/consul.ts';
import { read } from '../test/documents.ts';

const CHECK = { id: 'api', http: 'https://localhost:8443/up', interval: '5s', tls_skip_verify: true };
const WEB = { name: 'web', port: 8080, tags: ['v1'], meta: { version: '2' }, weights: { passing: 3 } };
const HCL = `# The shop
service {
  name = "web"
  port = 8080
  tags = ["v1"]
  meta { version = "2" }
  weights = { passing = 3 }
  check {
    id = "api" // What it is called
    http = "https://localhost:8443/up"
    interval = "5s"
    tls_skip_verify = true
  }
}
`;
const TIMING = { dialect: 'consul', periodSeconds: 5, timeoutSeconds: 10, successThreshold: 1, failureThreshold: 1 };
const ENTRY = {
  ...{ id: 'web', service: 'web', ports: { default: 8080 }, tags: ['v1'], labels: { version: '2' }, weight: 3 },
  failOpen: false,
  checks: [
    {
      ...TIMING,
      name: 'api',
      httpGet: { host: 'localhost', port: '8443', path: '/up', scheme: 'HTTPS' },
      consul: { tlsSkipVerify: true },
    },
  ],
};

const withCheck = (check) => ({ service: { name: 'web', check } });
const polling = (more) => withCheck({ tcp: 'localhost:22', interval: '5s', ...more });

it.each([
  ['service and check', { service: { ...WEB, check: CHECK } }],
  ['services and checks', { services: [{ ...WEB, checks: [CHECK] }] }],
  [
    "the API's spelling",
    {
      Service: {
        ...{ ID: 'web', Name: 'web', Port: 8080, Tags: ['v1'], Meta: { version: '2' }, Weights: { Passing: 3 } },
        Checks: [{ CheckID: 'api', HTTP: CHECK.http, Interval: '5s', TLSSkipVerify: true }],
      },
    },
  ],
  [
    'empty fields',
    {
      service: {
        ...WEB,
        id: '',
        kind: '',
        connect: null,
        checks: null,
        enableTagOverride: false,
        check: { ...CHECK, ttl: '' },
      },
    },
  ],
  ['a check beside its service', { service: WEB, check: { ...CHECK, ServiceID: 'web' } }],
  ['another spelling of a duration', { service: { ...WEB, check: { ...CHECK, interval: '5000ms', timeout: '0s' } } }],
  ['no "service" around it, as the API takes it', { ...WEB, check: CHECK }],
  ['empty parts', { service: { ...WEB, check: {}, checks: [CHECK, { http: '' }], connect: {}, kind: 'typical' } }],
  ['maps in lists', { service: [{ ...WEB, meta: [WEB.meta], weights: [WEB.weights], check: [CHECK] }] }],
  ['HCL with blocks', HCL],
  ['HCL with services', HCL.replace('service {', 'services {').replace('check {', 'checks {')],
  [
    'HCL with lists',
    HCL.replace('service {', 'services = [{').replace('check {', 'checks = [{').replace('  }\n}', '}]}]'),
  ],
  ["HCL with the API's spelling", HCL.replace('tls_skip_verify', 'TLSSkipVerify').replace('name', 'Name')],
  ['HCL with commas and quoted keys', HCL.replace(/(name|port|version) = (\S+)/g, '"$1" = $2,')],
  ['HCL with a number for text', HCL.replace('"2"', '2')],
  ['HCL with a byte-order mark and CRLF', `\uFEFF${HCL.replaceAll('\n', '\r\n')}`],
  ['HCL in UTF-16', Buffer.from(`\uFEFF${HCL}`, 'utf16le')],
])('reads a definition with %s, which does not fail open', (_name, content) => {
  const { entries, warnings, errors } = readConsul(content);
  expect({ entries, warnings, errors }).toEqual({ entries: [ENTRY], warnings: [], errors: [] });
});

it.each([
  [{ tcp: '[::1]:22' }, { name: 'tcp', tcpSocket: { host: '::1', port: '22' }, timeoutSeconds: 10 }],
  [
    { tcp: ':22', tcp_use_tls: true },
    { tcpSocket: { host: 'localhost' }, consul: { useTls: true } },
  ],
  [
    { grpc: '127.0.0.1:9/a.B', GRPCUseTLS: true },
    { grpc: { port: '9', service: 'a.B' }, consul: { useTls: true } },
  ],
  [
    { http: 'http://:81', tcp: ':1', method: 'head', timeout: '-1s', ttl: '0s' },
    { httpGet: { host: 'localhost', port: '81' }, timeoutSeconds: 10, consul: { method: 'HEAD' } },
  ],
  [
    { tcp: 'shop_cart_1:80', timeout: '1ms' },
    { tcpSocket: { host: 'shop_cart_1' }, timeoutSeconds: 0.01 },
  ],
  [{ ScriptArgs: ['true'] }, { name: 'script', exec: { command: ['true'] }, timeoutSeconds: 30 }],
  [
    { ttl: '90s', interval: '', status: 'critical' },
    { ttl: '1m30s', consul: { initialStatus: 'failing' } },
  ],
  [
    { tcp: ':1', interval: '10ms', timeout: '250ms' },
    { periodSeconds: 1, timeoutSeconds: 0.25 },
  ],
  [
    { tcp: ':1', name: 'SSH on port 22!' },
    { name: 'SSH-on-port-22', role: 'readiness' },
  ],
  [
    { tcp: ':1', success_before_passing: 2, failures_before_warning: 1, failures_before_critical: 3 },
    { successThreshold: 2, failureThreshold: 3, consul: { warningThreshold: 1 } },
  ],
  [
    {
      http: 'http://a:b%40@[::1]?q',
      method: 'POST',
      body: '{}',
      header: { 'X-A': ['1', '2'] },
      disable_redirects: true,
    },
    {
      httpGet: {
        ...{ host: '::1', port: '80', path: '/?q' },
        httpHeaders: [
          { value: '1' },
          { name: 'X-A', value: '2' },
          { name: 'Authorization', value: `Basic ${btoa('a:b@')}` },
        ],
      },
      consul: { method: 'POST', body: '{}', disableRedirects: true, tlsSkipVerify: false },
    },
  ],
])('translates the check %j', (check, want) => {
  expect(readConsul(withCheck({ interval: '5s', ...check }))).toMatchObject({
    errors: [],
    warnings: check.http && check.tcp ? [expect.stringContaining('tcp: is not run beside http')] : [],
    checks: [want],
  });
});

it("gives a node's check to every service, and another to the service that it names, across files", () => {
  const { entries } = readConsul(
    { checks: [{ ttl: '1s' }, { id: 'own', ttl: '1s', service_id: 'Db:1' }] },
    { service: { name: 'web', check: { ttl: '1s' } }, services: [{ id: 'Db:1', name: 'db' }] },
  );
  expect(entries.map(({ id, checks }) => [id, ...checks.map(({ name }) => name)])).toEqual([
    [expect.stringMatching(/^db-1-\w{8}$/), 'ttl', 'own'],
    ['web', 'ttl', 'ttl-2'],
  ]);
});

it("keeps the check of an API's body with its own service", () => {
  const { entries } = readConsul(
    { service: { name: 'web' } },
    { ID: 'db1', Name: 'db', Check: { TCP: ':1', Interval: '2s' } },
    { Name: 'fresh', ServiceID: 'db1', TTL: '1m' },
  );
  expect(entries.map(({ id, checks = [] }) => [id, ...checks.map(({ name }) => name)])).toEqual([
    ['web'],
    ['db1', 'tcp', 'fresh'],
  ]);
});

it('keeps names as written, and tells ids apart by case', () => {
  expect(readConsul({ services: [{ name: 'Job' }, { name: 'a_b' }, { name: 'web' }, { name: 'Web' }] })).toMatchObject({
    warnings: [],
    entries: [
      { id: 'job', service: 'Job' },
      { service: 'a_b' },
      { id: 'web', service: 'web' },
      { id: expect.stringMatching(/^web-\w{8}$/), service: 'Web' },
    ],
  });
});

it.each([
  [{ bind_addr: '192.0.2.1' }, '192.0.2.1'],
  [{ bind_addr: '192.0.2.1', advertise_addr: '192.0.2.2' }, '192.0.2.2'],
  [{ bind_addr: '0.0.0.0' }, undefined],
  [{ bind_addr: '{{ GetPrivateIP }}' }, undefined],
])('with the settings %j gives a service the address %s', (settings, want) => {
  const { entries } = readConsul(settings, { services: [{ name: 'a' }, { name: 'b', address: 'own' }] });
  expect(entries.map(({ address }) => address)).toEqual([want, 'own']);
});

it('takes a socket, a locality, and meta that no label could hold', () => {
  const service = {
    name: 'a',
    port: 0,
    socket_path: '/run/a',
    locality: { region: 'eu', zone: 'b' },
    meta: { owner: 'Zoë 🚀' },
  };
  expect(readConsul({ service }).entries).toMatchObject([
    { address: 'unix:///run/a', locality: 'eu/b', annotations: { owner: 'Zoë 🚀' } },
  ]);
});

it('leaves what looks like a template or like HCL in a command as it is', () => {
  const { checks, errors } =
    readConsul(`service { name = "a" check { interval = "1s", args = ["\${A:-"b"} %{c} # {", <<EOF
name = "b" }
EOF
] } }`);
  expect([errors, checks[0].exec.command]).toEqual([[], ['${A:-"b"} %{c} # {', 'name = "b" }\n']]);
});

it.each([
  ['service.Token', { service: { name: 'a', Token: 'secret' } }],
  ['service.enable_tag_override', { service: { name: 'a', enable_tag_override: true } }],
  ['service.tagged_addresses', { service: { name: 'a', tagged_addresses: { wan: { port: 1 } } } }],
  ['service.weights.warning', { service: { name: 'a', weights: { passing: 5, warning: 1 } } }],
  ['service.meta._a', { service: { name: 'a', meta: { _a: 'b' } } }],
  ['service.name', { service: { name: 'a b' } }],
  ['service.from_the_future', { service: { name: 'a', from_the_future: 1 } }],
  ['service.check.deregister_critical_service_after', polling({ deregister_critical_service_after: '1m' })],
  ['service.check.args', polling({ args: ['true'] })],
  ['services[0]', { services: [{ name: 'a' }, { name: 'a' }] }],
  ['data_dir', { data_dir: '/var/consul', service: { name: 'a' } }],
])('warns of %s, which it cannot honour', (field, content) => {
  expect(readConsul(content)).toMatchObject({ entries: [{}], warnings: [expect.stringContaining(`a:1: ${field}: `)] });
});

describe('an error names the file, the line and the cause', () => {
  it.each([
    ['1: service.connect: asks for a service mesh', { service: { name: 'a', connect: { sidecar_service: {} } } }],
    ['1: services[0].Connect: asks for a service mesh', { services: [{ name: 'a', Connect: { SidecarService: {} } }] }],
    ['4: service.connect: asks for a service mesh', HCL.replace('port = 8080', 'connect { sidecar_service {} }')],
    ['1: service.kind: asks for a service mesh', { service: { name: 'a', kind: 'mesh-gateway' } }],
    ['1: service.port: is the text "80"; write a number, without quotes', { service: { name: 'a', port: '80' } }],
    ['1: service.name: is missing', { service: { port: 1 } }],
    ['1: service.Name: is another spelling of name', { service: { name: 'a', Name: 'b' } }],
    ['1: Port: is not a field of this part', { Port: 1, Check: { TTL: '1s' } }],
    ['1: Node: is not a field of this part', { Node: 'vm-1', Service: { Name: 'a' } }],
    ['1: service.http: is not a field of this part', { service: { name: 'a', http: 'http://a' } }],
    ['1: service.probe: is not a field of this part', { service: { name: 'a', probe: { tcp: ':1' } } }],
    ['1: Check.Interval: is missing', { Name: 'a', Check: { TCP: ':1', Interval: '0s' } }],
    [
      '1: check.service_id: no service has the id "b"',
      { service: { name: 'a' }, check: { ttl: '1s', service_id: 'b' } },
    ],
    ['1: service: has 65 checks', { service: { name: 'a', checks: Array(65).fill({ ttl: '1s' }) } }],
    ['1: service.check: checks nothing', withCheck({ interval: '1s' })],
    ['1: service.check.interval: is missing', withCheck({ tcp: ':1' })],
    ['1: service.check.interval: does not go with ttl', withCheck({ ttl: '1s', interval: '1s' })],
    ['1: service.check.tcp: 70000 is not a port', polling({ tcp: ':70000' })],
    ['1: service.check.failures_before_warning: is more than', polling({ failures_before_warning: 2 })],
    ['1: service.check.script: was removed', withCheck({ script: 'true', interval: '1s' })],
    ...['udp', 'h2ping', 'os_service', 'alias_service', 'docker_container_id'].map((kind) => [
      `1: service.check.${kind}: is a kind of check that Muster cannot run`,
      withCheck({ [kind]: 'x', args: ['true'], interval: '1s' }),
    ]),
    ['11: service.check.interval: "5 minutes" is not a duration; write 5m', HCL.replace('5s', '5 minutes')],
    ['8: service.chekc: is not a known field; did you mean check?', HCL.replace('check', 'chekc')],
    ['2: servcie: is not a known field; did you mean service?', HCL.replace('service', 'servcie')],
    ['18: service[1].port: 99999 is not a port', HCL + HCL.replace('web', 'db').replace('8080', '99999')],
    ['6: service.meta.version: is 1.1, not text; put it in quotes', HCL.replace('"2"', '1.10')],
    ['4: repeats "name" from line 3', HCL.replace('port = 8080', 'name = "db"')],
    ['3: is not valid HCL (Unknown token', HCL.replace('"web"', 'web')],
    ['15: ends before a value', `${HCL}check = # soon`],
    [' is not valid HCL (', 'a = "\\400"'],
    ['1: is nested more than 16 levels', 'a {'.repeat(1000) + '}'.repeat(1000)],
    ['1: is nested more than 16 levels', `a = ${'['.repeat(1e5)}`],
    ['1: is nested more than 16 levels', `${'a '.repeat(1000)}{}`],
    [' is larger than 128 KiB', HCL.repeat(1000)],
  ])('%s', (start, content) => {
    expect(readConsul(content)).toMatchObject({ entries: [], errors: [expect.stringContaining(`a:${start}`)] });
  });
});

it('reads no further than the service that is one too many', () => {
  const services = Array.from({ length: 1001 }, (_, i) => ({ name: `s${i}` }));
  expect(readConsul({ services: [...services, { port: 'none' }] }).errors).toEqual([
    'a:1: services[1000]: is one too many; give an agent at most 1000 services',
  ]);
});

it.each([
  { own: 0, ofNode: 64, errors: [] },
  { own: 1, ofNode: 64, errors: ['a:1: services[0]: has 65 checks, with those of its node; give at most 64'] },
  { own: 0, ofNode: 65, errors: ['a:1: checks[64]: is one too many; give a node at most 64 checks'] },
])('has a limit on checks, with $own of a service and $ofNode of its node', ({ own, ofNode, errors }) => {
  const checks = (length) => Array.from({ length }, (_, i) => ({ name: `c${i}`, ttl: '1s' }));
  const services = [{ name: 'a', checks: checks(own) }, { name: 'b' }];
  expect(readConsul({ services, checks: checks(ofNode) }).errors).toEqual(errors);
});

it('stops at a thousand errors', () => {
  expect(readConsul({ services: Array(5000).fill(1) }).errors).toHaveLength(1000);
});

it('is not a manifest, and the error says where it belongs', () => {
  expect(read(JSON.stringify({ service: WEB })).errors).toEqual([expect.stringContaining('muster agent --config')]);
});

const isPrintable = (problem) => /^a(:[1-9]\d*)?: \P{Cc}+; \P{Cc}+$/u.test(problem);

it('turns a damaged definition into errors, or into workloads that do not fail open', () => {
  const checks = [
    { ...CHECK, header: { a: ['b'] }, status: 'passing' },
    { args: ['true'], interval: '1s' },
    { ttl: '1s' },
  ];
  fc.assert(
    fc.property(damaged({ services: [{ ...WEB, checks }], check: { grpc: ':1/a', interval: '1s' } }), (document) => {
      const { entries, errors, warnings } = readConsul(document);
      expect([...errors, ...warnings].filter((problem) => !isPrintable(problem))).toEqual([]);
      expect(entries.filter(({ failOpen }) => failOpen !== false || errors.length > 0)).toEqual([]);
    }),
    { seed: 1, numRuns: 100 },
  );
});

it('reads any edit of an HCL file to a result or to printable problems', () => {
  const piece = fc.constantFrom(...'\n{}[]=,"#\\\x1bé', '/*', '${', '<<A\n', '');
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(HCL.length), fc.nat(5), piece), { minLength: 1, maxLength: 3 }), (edits) => {
      const text = edits.reduce((t, [at, cut, insert]) => t.slice(0, at) + insert + t.slice(at + cut), HCL);
      const { entries, errors, warnings } = readConsul(text);
      expect(entries.length + errors.length + warnings.length).toBeGreaterThan(0);
      expect([...errors, ...warnings].filter((problem) => !isPrintable(problem))).toEqual([]);
    }),
    { seed: 1, numRuns: 60 },
  );
});

it('finds the line of a key in HCL, whatever text and comments come before it', () => {
  const noise = fc.string({ unit: fc.constantFrom(...'a ={}[]#/"\\,', '<<A') });
  const statement = fc.oneof(
    noise.map((text) => `# ${text}`),
    noise.map((text) => `/* ${text}\n*/`),
    noise.map((text) => `service { name = ${JSON.stringify(`a${text}`)} }`),
    noise.map((text) => `check { ttl = "1s", notes = <<EOF\n${text}\nEOF\n}`),
  );
  fc.assert(
    fc.property(fc.array(statement), (statements) => {
      const text = [...statements, 'services {', 'name = "z"', 'port = -1 }'].join('\n');
      expect(readConsul(text).errors).toEqual([
        expect.stringContaining(`a:${text.split('\n').length}: services.port: `),
      ]);
    }),
    { seed: 1, numRuns: 40 },
  );
});
