import { CONSUL_PREFIX } from '@muster/domain/model';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { proxyServiceOf } from './proxy.ts';

const consulAnnotations = (values) =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [CONSUL_PREFIX + key, value]));
const proxyOf = (annotations, Port = 80) =>
  proxyServiceOf({ ID: 'web-0-web', Service: 'web', Port }, consulAnnotations(annotations)).Proxy;

it.each([
  ['db:1', {}],
  ['db:1:dc2', { Datacenter: 'dc2' }],
  ['db.svc:1', {}],
  ['db.svc.dc2.dc:1', { Datacenter: 'dc2' }],
  ['db.svc.west.peer:1', { DestinationPeer: 'west' }],
  ['prepared_query:db:1', { DestinationType: 'prepared_query' }],
])('reads the upstream %s', (item, want) => {
  expect(proxyOf({ 'connect-service-upstreams': ` ${item},` }).Upstreams).toEqual([
    { DestinationType: 'service', DestinationName: 'db', LocalBindPort: 1, ...want },
  ]);
});

it.each(['db', ':1', 'db:0', 'db:65536', 'db:1:a:b', 'db.svc.a.ns:1', 'db:1:destination_port=x', 'prepared_query:db'])(
  'refuses the upstream %s',
  (item) => expect(() => proxyOf({ 'connect-service-upstreams': item })).toThrow(`has "${item}"; write`),
);

it.each(['{', '[1]', 'null', '{}'])('passes over the configuration %s', (text) => {
  expect(proxyOf({ 'proxy-config-map': text }).Config).toBeUndefined();
});

it('names no local service without a port', () => {
  expect(proxyOf({}, 0)).toEqual({ DestinationServiceName: 'web', DestinationServiceID: 'web-0-web' });
});

it('reads any list to upstreams that each have a name and a port, or says which item is wrong', () => {
  const text = fc.string({
    unit: fc.constantFrom(...':., ', 'db', ':1', ':99999', '.svc', '.dc', 'prepared_query:'),
    maxLength: 6,
  });
  fc.assert(
    fc.property(text, (list) => {
      try {
        const { Upstreams = [] } = proxyOf({ 'connect-service-upstreams': list });
        const sound = Upstreams.filter(
          ({ DestinationName: name, LocalBindPort: port }) => name && port > 0 && port < 65_536,
        );
        return sound.length === list.split(',').filter((item) => item.trim()).length;
      } catch (error) {
        return error.code === 'invalid' && error.message.includes('connect-service-upstreams has "');
      }
    }),
    { seed: 1, numRuns: 2000 },
  );
});
