import { HealthEvent } from '@muster/contracts';
import { decode, DNSSEC_OK, encode, RECURSION_DESIRED } from 'dns-packet';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { respond } from './respond.ts';
import { testZone } from './test/zone.ts';

const mesh = 'muster-system/default';
const unready = { state: 'unready', routable: false };
const silent = { state: 'unknown', routable: false, lastReportedState: 'healthy', failOpen: true };
const many = (count) => Array.from({ length: count }, (_, i) => ({ address: `10.0.${i >> 8}.${i & 255}` }));

const SERVICES = {
  'default/web': [
    { address: '192.0.2.1', tags: ['Primary', 'v1.2', 'é'], ports: { http: 80, Admin: 81 }, weight: 3 },
    { address: '192.0.2.2', ports: { other: 82 } },
    { address: '192.0.2.2', ports: { a: 83, b: 84 } },
    { address: '2001:db8::1' },
    { address: '192.0.2.3', tags: ['spare'], ...unready },
    { address: '192.0.2.4', weight: 0 },
    { address: 'unix:///run/web' },
  ],
  'default/dual': [{ address: '2001:db8::2', secondaryAddress: '192.0.2.2' }],
  'default/down': [{ address: '192.0.2.5', ...unready }],
  'default/quiet': [{ address: '192.0.2.6', tags: ['primary'], ...silent }, { address: 'unix://@quiet' }],
  'default/api.eu': [{ address: '192.0.2.7', tags: ['blue'] }],
  'default/hosted': [{ address: 'db.example.com' }, { address: `${'x'.repeat(64)}.example.com` }],
  'default/mapped': [{ address: '::ffff:192.0.2.8' }, { address: '::FFFF:c000:208' }],
  'default/heavy': [2 ** 31, 2 ** 31, 2 ** 30, 1].map((weight, i) => ({ address: `192.0.2.${i || 1}`, weight })),
  'default/fifty': many(50),
  'default/huge': many(5000),
  'shop/web': [{ address: '192.0.2.9' }],
  'service/cart': [{ address: '192.0.2.10' }],
};

const NODES = { 'default/vm-1': '192.0.2.21', 'shop/vm.east': '2001:db8::22' };

function zoneOf({ domain = 'muster', isLoaded = true, nodes = NODES } = {}) {
  const usual = { mesh, state: 'healthy', routable: true, weight: 1, ports: { http: 80 } };
  const zone = Object.assign(testZone({ mesh, domain, datacenter: 'dc1', ttl: 7 }, nodes), { isLoaded });
  for (const [service, all] of Object.entries(SERVICES)) {
    all.forEach((own, i) => zone.set(service, `w-${i}`, HealthEvent.create({ ...usual, ...own })));
  }
  return zone;
}

const zone = zoneOf();
const opt = (fields = {}) => ({ name: '.', type: 'OPT', udpPayloadSize: 4096, ...fields });
const query = (name, type = 'A', fields = {}) =>
  encode({ id: 77, flags: RECURSION_DESIRED, questions: [{ name, type }], ...fields });
const ask = (message, transport = 'udp', own = zone) => decode(respond(own, message, transport).bytes);
const show = ({ data }) => (data.target ? `${data.weight} ${data.port} ${data.target}` : (data.mname ?? data));

const DUAL = 'c000020220010db8000000000000000000000002.addr.muster';
const WEB = [
  '1 80 20010db8000000000000000000000001.addr.muster',
  '1 82 c0000202.addr.muster',
  '3 80 c0000201.addr.muster',
];

it.each([
  ['web.service.muster', 'A', ['192.0.2.1', '192.0.2.2']],
  ['web.service.default.muster', 'AAAA', ['2001:db8::1']],
  ['web.service.muster', 'ANY', ['192.0.2.1', '192.0.2.2']],
  ['web.service.shop.muster', 'A', ['192.0.2.9']],
  ['cart.service.service.muster', 'A', ['192.0.2.10']],
  ['pRIMARY.WeB.Service.MUSTER', 'A', ['192.0.2.1']],
  ['v1.2.web.service.muster', 'A', ['192.0.2.1']],
  ['é.web.service.muster', 'A', ['192.0.2.1']],
  ['blue.api.eu.service.muster', 'A', ['192.0.2.7']],
  ['quiet.service.muster', 'A', ['192.0.2.6']],
  ['hosted.service.muster', 'A', ['db.example.com']],
  ['hosted.service.muster', 'SRV', ['1 80 db.example.com']],
  ['mapped.service.muster', 'AAAA', ['::ffff:c000:208']],
  ['web.service.muster', 'SRV', WEB],
  ['_web._tcp.service.muster', 'SRV', WEB],
  ['_web._tcp.muster', 'SRV', WEB],
  ['_web._primary.service.default.muster', 'SRV', ['3 80 c0000201.addr.muster']],
  ['_b._udp.web.service.muster', 'SRV', ['1 84 c0000202.addr.muster']],
  ['_admin._tcp.primary.web.service.muster', 'SRV', ['3 81 c0000201.addr.muster']],
  [
    'heavy.service.muster',
    'SRV',
    ['1 80 c0000203.addr.muster', '16384 80 c0000202.addr.muster', '65535 80 c0000201.addr.muster'],
  ],
  ['C0000201.addr.muster', 'A', ['192.0.2.1']],
  ['20010db8000000000000000000000001.addr.muster', 'AAAA', ['2001:db8::1']],
  ['dual.service.muster', 'A', ['192.0.2.2']],
  ['dual.service.muster', 'AAAA', ['2001:db8::2']],
  ['dual.service.muster', 'SRV', [`1 80 ${DUAL}`]],
  [DUAL, 'A', ['192.0.2.2']],
  [DUAL, 'AAAA', ['2001:db8::2']],
  ['web.service.dc1.muster', 'A', ['192.0.2.1', '192.0.2.2']],
  ['primary.web.service.DC1.muster', 'A', ['192.0.2.1']],
  ['web.service.shop.dc1.muster', 'A', ['192.0.2.9']],
  ['_web._tcp.service.dc1.muster', 'SRV', WEB],
  ['c0000201.addr.dc1.muster', 'A', ['192.0.2.1']],
  ['vm-1.node.muster', 'A', ['192.0.2.21']],
  ['VM-1.node.dc1.muster', 'A', ['192.0.2.21']],
  ['vm.east.node.shop.dc1.muster', 'AAAA', ['2001:db8::22']],
  ['muster', 'SOA', ['muster']],
  ['muster', 'NS', ['muster']],
])('answers %s %s, spelt as it was asked', (name, type, want) => {
  const response = ask(query(name, type));
  expect(response).toMatchObject({ id: 77, rcode: 'NOERROR', flag_aa: true, flag_rd: true, flag_ra: false });
  expect(response.questions).toMatchObject([{ name, type }]);
  expect(response.answers).toMatchObject(want.map(() => ({ name, ttl: 7 })));
  expect(response.answers.map(show).sort()).toEqual(want);
});

it.each([
  ...['', 'service.', 'shop.', 'service.shop.', 'eu.service.', '2.web.service.', 'addr.'].map((name) => [
    name,
    'A',
    'NOERROR',
  ]),
  ...['_tcp.', '_tcp.service.', '_primary.service.', '_tcp.web.service.'].map((name) => [name, 'SRV', 'NOERROR']),
  ...['down.service.', 'spare.web.service.', 'primary.quiet.service.'].map((name) => [name, 'A', 'NOERROR']),
  ['web.service.', 'TXT', 'NOERROR'],
  ['web.service.shop.', 'AAAA', 'NOERROR'],
  ['c0000201.addr.', 'AAAA', 'NOERROR'],
  ...['no.', 'web.', 'no.service.', 'service.no.', 'web.service.no.', 'no.web.service.'].map((name) => [
    name,
    'A',
    'NXDOMAIN',
  ]),
  ...['_no._tcp.web.service.', '_no._tcp.service.', '_web._no.service.'].map((name) => [name, 'SRV', 'NXDOMAIN']),
  ...['c00002.addr.', 'x.c0000201.addr.', 'constructor.service.', '_constructor._tcp.web.service.'].map((name) => [
    name,
    'A',
    'NXDOMAIN',
  ]),
])('has no records for %smuster %s, and says %s with an SOA', (name, type, rcode) => {
  const authorities = [{ name: 'muster', type: 'SOA', ttl: 7, data: { minimum: 7 } }];
  expect(ask(query(`${name}muster`, type))).toMatchObject({ rcode, flag_aa: true, answers: [], authorities });
});

it('forgets the names above a service with the last service below them', () => {
  const own = zoneOf({ nodes: {} });
  for (const service of ['shop/web', 'default/api.eu']) own.set(service, 'w-0', undefined);
  const codes = ['shop', 'eu.service', 'service'].map((name) => ask(query(`${name}.muster`), 'udp', own).rcode);
  expect(codes).toEqual(['NXDOMAIN', 'NXDOMAIN', 'NOERROR']);
});

const good = query('web.service.muster');
const patched = (offset, ...bytes) => Buffer.from(good).fill(Buffer.from(bytes), offset, offset + bytes.length);
const withOpt = query('web.service.muster', 'A', {
  additionals: [opt({ options: [{ code: 10, data: Buffer.alloc(8) }] })],
});

it.each([
  ['another domain', query('example.com'), 'REFUSED'],
  ['a domain that only ends alike', query('web.service.notmuster'), 'REFUSED'],
  ['the root', query('.', 'NS'), 'REFUSED'],
  ['a transfer', query('muster', 'AXFR'), 'REFUSED'],
  ['another class', patched(good.length - 1, 3), 'REFUSED'],
  ['a dot inside a label', patched(12, 11, ...Buffer.from('web.')), 'NXDOMAIN'],
  ['an update', patched(2, 5 << 3), 'NOTIMP'],
  ['no question', encode({}), 'FORMERR'],
  ['two questions', patched(5, 2), 'FORMERR'],
  ['a pointer to itself', patched(12, 0xc0, 12), 'FORMERR'],
  ['a name that is too long', query(`${'a.'.repeat(124)}muster`), 'FORMERR'],
  ['the longest name', query(`${'a.'.repeat(122)}ab.muster`), 'NXDOMAIN'],
  ['a cut question', good.subarray(0, -1), 'FORMERR'],
  ['bytes after the end', Buffer.concat([good, Buffer.alloc(1)]), 'FORMERR'],
  ['two OPT records', query('muster', 'A', { additionals: [opt(), opt()] }), 'FORMERR'],
  ['an OPT record among the answers', query('muster', 'A', { answers: [opt()] }), 'FORMERR'],
  ['an option longer than its record', Buffer.from(withOpt).fill(9, withOpt.length - 9), 'FORMERR'],
  ['a later EDNS', query('muster', 'A', { additionals: [opt({ ednsVersion: 1 })] }), 'BADVERS'],
  ['a response', patched(2, 0x80), undefined],
  ['less than a header', good.subarray(0, 11), undefined],
])('meets %s', (_, message, code) => {
  expect(respond(zone, message, 'udp')?.code).toBe(code);
});

it('serves another domain, and fails until it knows the fleet', () => {
  const consul = zoneOf({ domain: 'dc.consul' });
  expect(ask(query('web.service.dc.consul'), 'udp', consul).answers).toHaveLength(2);
  expect(ask(query('consul'), 'udp', consul).rcode).toBe('REFUSED');
  expect(ask(good, 'udp', zoneOf({ isLoaded: false }))).toMatchObject({ rcode: 'SERVFAIL', authorities: [] });
});

it('adds the address of each target once, and speaks EDNS only when spoken to', () => {
  const { additionals } = ask(query('_http._tcp.primary.web.service.muster', 'SRV'));
  expect(additionals).toMatchObject([{ name: 'c0000201.addr.muster', type: 'A', data: '192.0.2.1' }]);
  expect(ask(query('dual.service.muster', 'SRV')).additionals.map(show)).toEqual(['2001:db8::2', '192.0.2.2']);
  expect(ask(query('muster', 'A', { additionals: [opt({ flags: DNSSEC_OK })] })).additionals).toMatchObject([
    { type: 'OPT', udpPayloadSize: 1232, ednsVersion: 0, flag_do: true, options: [] },
  ]);
});

it.each([
  ['fifty', 'udp', undefined, 29, true],
  ['fifty', 'udp', 100, 28, true],
  ['fifty', 'udp', 848, 49, true],
  ['fifty', 'udp', 849, 50, false],
  ['fifty', 'tcp', 512, 50, false],
  ['huge', 'udp', 4096, 74, true],
  ['huge', 'tcp', undefined, 4093, false],
])('fits %s into %s with a buffer of %s', (service, transport, udpPayloadSize, count, truncated) => {
  const additionals = udpPayloadSize ? [opt({ udpPayloadSize })] : [];
  const { answers, flag_tc } = ask(query(`${service}.service.muster`, 'A', { additionals }), transport);
  expect([new Set(answers.map(show)).size, flag_tc]).toEqual([count, truncated]);
});

it('puts every address first in time', () => {
  const firsts = Array.from({ length: 2000 }, () => ask(query('fifty.service.muster')).answers[0].data);
  expect(new Set(firsts).size).toBe(50);
});

it('gives any bytes a well-formed response or none, and never answers a response', () => {
  const damaged = fc
    .tuple(fc.constantFrom(good, withOpt), fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 4 }), fc.nat(200))
    .map(([message, changes, length]) => {
      const bytes = Buffer.from(message);
      for (const [offset, byte] of changes) bytes[offset % bytes.length] = byte;
      return bytes.subarray(0, length);
    });
  const noise = fc.uint8Array({ maxLength: 600, size: 'max' }).map((bytes) => Buffer.from(bytes));
  const afterHeader = noise.map((bytes) => Buffer.concat([withOpt.subarray(0, 12), bytes]));
  fc.assert(
    fc.property(fc.oneof(damaged, noise, afterHeader), (message) => {
      const response = respond(zone, message, 'udp');
      expect(response === undefined).toBe(message.length < 12 || message[2] >= 0x80);
      if (!response) return;
      expect(decode(response.bytes)).toMatchObject({ id: message.readUInt16BE(0), type: 'response' });
      expect(decode.bytes).toBe(response.bytes.length);
      if (response.code === 'FORMERR') expect(response.bytes).toHaveLength(12);
      expect(respond(zone, response.bytes, 'udp')).toBeUndefined();
    }),
    { seed: 53, numRuns: 10_000 },
  );
});

it.each(['web.service.dc2.muster', 'vm-2.node.muster', 'vm-1.node.dc2.muster'])('has no %s', (name) => {
  expect(ask(query(name)).rcode).toBe('NXDOMAIN');
});
