import { expect, it } from 'vitest';
import { formatProblem, readManifests } from '../index.ts';

const tcp = { name: 'up', tcpSocket: { port: 1 } };
const one = (handler) => ({ checks: [{ name: 'up', ...handler }] });

function read(spec) {
  const document = {
    apiVersion: 'muster.dev/v1',
    kind: 'Workload',
    metadata: { name: 'db' },
    spec: { address: 'db.test', probeFrom: {}, checks: [tcp], ...spec },
  };
  return readManifests(Buffer.from(JSON.stringify(document)), { file: 'db.json', namespace: 'default' });
}

it.each([
  [{ checks: [] }, /spec.probeFrom.*add checks/],
  [one({ exec: { command: ['true'] } }), /checks\[0\].exec.*no prober runs it/],
  [one({ ttl: '1m' }), /checks\[0\].ttl.*no prober runs it/],
  [{ address: 'unix:///run/db' }, /checks\[0\].tcpSocket.*set spec.address/],
  [{ probeFrom: { locations: ['a', 'b'], quorum: 3 } }, /quorum.*more than the 2 locations/],
  [{ probeFrom: { locations: ['a', 'a'] } }, /locations\[1\].*named twice/],
  [{ probeFrom: { locations: ['US East'] } }, /locations\[0\].*lower-case/],
  [one({ httpGet: { port: 1, expect: { status: [42] } } }), /expect.status\[0\].*100/],
  [one({ httpGet: { port: 1, expect: { json: { 'a..b': 1 } } } }), /expect.json.*dots between/],
  [one({ tls: { port: 'https' } }), /tls.port.*no port is named/],
  [one({ tls: { port: 443, expiresWithin: '14d' } }), /expiresWithin.*write 336h/],
  [one({ dns: { name: 'a.test', server: 'ns.test' } }), /dns.server.*192.0.2.53/],
  [one({ ...tcp, retrySeconds: 20 }), /retrySeconds.*longer than the period/],
  [{ flapHold: { changes: 3, within: '1m' } }, /flapHold.for/],
])('refuses %j', (spec, want) => {
  expect(read(spec).errors.map(formatProblem)).toEqual([expect.stringMatching(want)]);
});

it('takes a lone status, and any scalar as a value', () => {
  const { manifests } = read(one({ httpGet: { port: 1, expect: { status: 204, json: { ok: true, n: 1 } } } }));
  expect(manifests[0].resource.spec.checks[0].httpGet.expect).toEqual({
    status: [204],
    body: '',
    json: { ok: 'true', n: '1' },
  });
});
