import { HealthEvent } from '@muster/contracts';
import { expect, it } from 'vitest';
import { groupOf, targetOf, withTraffic } from './targets.ts';

const usual = { service: 'web', mesh: 'a/b', address: '192.0.2.1', ports: { http: 80 }, routable: true, weight: 1 };
const target = (fields, port) => targetOf(HealthEvent.create({ ...usual, ...fields }), port);

it.each([
  ['metrics before http', { ports: { http: 80, metrics: 90 } }, undefined, '192.0.2.1:90'],
  ['http before others', { ports: { grpc: 70, http: 80 } }, undefined, '192.0.2.1:80'],
  ['the only port', { ports: { sql: 70 }, address: '2001:db8::1' }, undefined, '[2001:db8::1]:70'],
  ['no guess among ports', { ports: { a: 1, b: 2 } }, undefined, undefined],
  ['the port asked for', { ports: { a: 1, http: 2 }, address: 'db.example.com' }, 'a', 'db.example.com:1'],
  ['no other than that', {}, 'constructor', undefined],
  ['a number', { ports: {} }, '9100', '192.0.2.1:9100'],
  ['no socket', { address: 'unix:///run/web' }, '9100', undefined],
])('scrapes %s', (_, fields, port, want) => {
  const found = target(fields, port);
  expect(found && groupOf(found).targets[0]).toBe(want);
});

it('keeps every label and tag apart', () => {
  const own = { 'a.b': '1', a_b: '2', 'a/b': '3', state: '4', 'x.io/y-z': '5' };
  const { labels } = groupOf(target({ state: 'dead', labels: own, tags: ['a,b', '"\\'] }));
  expect(labels).toMatchObject({ __meta_muster_state: 'dead', __meta_muster_tags: ',a%2Cb,"\\,' });
  expect(Object.entries(labels).filter(([name]) => name.includes('_label_'))).toEqual([
    ['__meta_muster_label_a_b', '2'],
    ['__meta_muster_label_state', '4'],
    [expect.stringMatching(/^__meta_muster_label_a_b_[\da-f]{8}$/), '1'],
    [expect.stringMatching(/^__meta_muster_label_a_b_[\da-f]{8}$/), '3'],
    ['__meta_muster_label_x_io_y_z', '5'],
  ]);
});

it('fails open for each service by itself, and gives no traffic outside a mesh', () => {
  const silent = { state: 'unknown', routable: false, lastReportedState: 'healthy', failOpen: true };
  const all = [{}, { ...silent, service: 'db' }, silent, { mesh: '' }, { service: '' }].map((own) => target(own));
  expect(withTraffic(all)).toEqual(all.slice(0, 2));
});
