import fc from 'fast-check';

const oneOf = fc.constantFrom;
const someOf = (fields) => fc.record(fields, { requiredKeys: [] });
const merged = (...parts) => fc.tuple(...parts).map((all) => Object.assign({}, ...all));

const host = oneOf('127.0.0.1', 'localhost', 'shop_cart_1', 'Db.Example.TEST.', '_a.example.test');
const endpoint = fc.oneof(host, oneOf('[::1]', '')).map((name) => `${name}:8080`);
const duration = oneOf('10s', '1m30s', '1.5h', '500ms', '1ms', '100us', '+5s', '.5s');
const rule = `traefik.http.routers.a.rule=${Array(40).fill('Host(`shop.example.test`)').join(' || ')}`;

const handler = fc.oneof(
  merged(
    fc.record({
      http: fc.tuple(oneOf('http://', 'HTTPS://'), endpoint, oneOf('', '/a b?c=é#d')).map((p) => p.join('')),
    }),
    someOf({
      method: oneOf('POST', 'head', ''),
      header: oneOf({}, { 'X-A': ['1', ''] }, { 'x-b': [] }, [{ Host: ['a'] }]),
      tls_skip_verify: fc.boolean(),
      tcp: oneOf('', 'localhost:22'),
    }),
  ),
  fc.record({ tcp: endpoint, args: oneOf([], null) }, { requiredKeys: ['tcp'] }),
  fc.record({ grpc: endpoint.map((address) => `${address}/a.B`), grpc_use_tls: fc.boolean() }),
  fc.record({ args: oneOf(['true'], ['sh', '-c', 'echo "a"\nexit 0', '']) }),
);

const check = merged(
  fc.oneof(
    merged(handler, fc.record({ interval: duration }), someOf({ ttl: oneOf('0s', null) })),
    fc.record({ ttl: duration }),
  ),
  someOf({
    name: oneOf('up', 'Is it up?\n', '運用', ''),
    notes: oneOf('Ask Zoë'),
    status: oneOf('passing', 'warning', 'critical', ''),
    timeout: fc.oneof(duration, oneOf('0', '-1s')),
    success_before_passing: oneOf(-1, 0, 3),
    failures_before_critical: oneOf(0, 2),
    deregister_critical_service_after: duration,
    docker_container_id: oneOf(''),
    alias_service: oneOf(''),
  }),
);

/** Forms that Consul runs, in any mixture. */
export const ordinaryService = merged(
  fc.record({ name: oneOf('web', 'disk_exporter', 'OrderAPI', 'api.v2', '_', '9', 'my service', 'a'.repeat(70)) }),
  someOf({
    id: oneOf('', 'Web:1', 'a/b c'),
    address: fc.oneof(host, oneOf('', '2001:db8::1')),
    port: oneOf(0, 1, 65_535, null),
    tags: oneOf([], null, ['a', 'a', ''], [rule], ['Zoë 🚀', 'a=b,c\n'], Array.from(Array(200).keys(), String)),
    meta: oneOf({}, { version: '1.10', _a: '' }, [{ note: 'two\nlines' }], { ['k'.repeat(128)]: 'v'.repeat(512) }),
    weights: oneOf({}, { passing: 10, warning: 0 }, { warning: 1 }, [{ passing: 2 }]),
    enable_tag_override: fc.boolean(),
    tagged_addresses: oneOf({ wan: { address: '192.0.2.1', port: 80 } }),
    token: oneOf('', 'secret'),
    kind: oneOf('', 'typical'),
    connect: oneOf({}, { native: false }, null),
    check: fc.oneof(check, oneOf({}, null)),
    checks: fc.array(fc.oneof(check, oneOf({})), { maxLength: 3 }),
  }),
);

const checked = (given) => ({ check: { interval: '1s', ...given } });

export const REFUSED_BY_BOTH = [
  { port: '80' },
  { tags: 'a' },
  { meta: { a: 'v'.repeat(513) } },
  { weights: { passing: 0 } },
  { prot: 80 },
  { healthcheck: { tcp: ':1' } },
  { http: 'http://localhost/' },
  checked({ tcp: ':1', interval: '5 minutes' }),
  checked({ tcp: ':1', interval: 5 }),
  checked({ args: 'true' }),
  checked({ http: 'http://localhost/', header: { a: 'b' } }),
  checked({ tcp: ':1', tls_skip_verify: 'yes' }),
];

/** By the first column of the table of differences in the manual. */
export const DIFFERENCES = {
  'A feature that Muster lacks': {
    acceptedBy: 'consul',
    forms: [
      { connect: { native: true } },
      checked({ docker_container_id: 'a', args: ['true'] }),
      { check: { alias_service: 'db' } },
    ],
  },
  'What cannot run': {
    acceptedBy: 'consul',
    forms: [
      { name: '' },
      { port: 70_000 },
      { address: 'localhost:80' },
      checked({}),
      checked({ tcp: 'localhost' }),
      checked({ http: 'localhost/health' }),
      checked({ ttl: '1s' }),
      checked({ tcp: ':1', status: 'fine' }),
      { check: { tcp: ':1' } },
    ],
  },
  'What is beyond a limit': {
    acceptedBy: 'consul',
    forms: [{ checks: Array(65).fill({ ttl: '1s' }) }, { check: { ttl: '1000h' } }, { tags: ['a\nb'] }],
  },
  'A slip with one meaning': {
    acceptedBy: 'muster',
    forms: [{ tags: [1] }, { meta: { 'a.b': 'c' } }, { comment: 'ours' }],
  },
};
