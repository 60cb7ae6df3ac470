import { HealthEvent } from '@muster/contracts';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { backendsOf, endpointAddressOf, heldOver } from './endpoints.ts';
import { place, serviceOfSlice } from './placement.ts';

const mesh = 'muster-system/default';
const instance = (fields) =>
  HealthEvent.create({ mesh, address: '198.51.100.1', state: 'healthy', routable: true, weight: 1, ...fields });
const backend = (number, fields) => ({
  address: `2001:db8::${number}`,
  shape: { addressType: 'IPv6', ports: [] },
  isReady: true,
  ...fields,
});
const stored = (slices) => slices.map(({ name, ...content }) => ({ metadata: { name }, ...content }));

it.each([
  ['the port named like the Service’s, before a number', { name: 'http', targetPort: 80 }, { http: 8080 }, 8080],
  ['the number otherwise', { name: 'constructor', targetPort: 81 }, { http: 8080 }, 81],
  ['the port that targetPort names', { name: 'http', targetPort: 'web' }, { http: 8080, web: 9090 }, 9090],
  ['nothing if it lacks that', { name: 'http', targetPort: 'web' }, { http: 8080 }, undefined],
])('a Service reaches a workload on %s', (_, servicePort, ports, want) => {
  const { backends, warnings } = backendsOf([instance({ ports })], [{ port: 80, ...servicePort }], mesh);
  expect(backends[0]?.shape.ports[0].port).toBe(want);
  expect(warnings).toHaveLength(want ? 0 : 1);
});

it.each([
  ...['', '127.0.0.2', '0.0.0.0', '169.254.1.1', '224.0.0.1', 'db.example.com', 'unix:///run/a'],
  ...['::', '0:0:0:0:0:0:0:1', 'FE80::1', 'ff02::1', '::ffff:198.51.100.1'],
])('%j cannot be an endpoint', (address) => {
  expect(endpointAddressOf(address)).toBeUndefined();
});

it('fails open among the workloads that can be endpoints', () => {
  const silent = { state: 'unknown', routable: false, lastReportedState: 'healthy', failOpen: true };
  const { backends } = backendsOf([instance({ address: 'db.example.com' }), instance(silent)], [], mesh);
  expect(backends).toMatchObject([{ address: '198.51.100.1', isReady: true }]);
});

it.each([
  ['all, when the store is empty', [], [1, 2]],
  ['all, when the store has none ready', [backend(1, { isReady: false }), backend(2, { isReady: false })], [1, 2]],
  ['those that the store lacks', [backend(1)], [2]],
  ['those that have not reported', [backend(1), backend(2, { isReady: false, isUnknown: true })], [2]],
  ['none that is known to fail', [backend(1), backend(2, { isReady: false })], []],
])('of the ready endpoints from an earlier store, it holds over %s', (_, backends, want) => {
  const older = stored(place('web', [backend(1), backend(2), backend(3, { isReady: false })], []));
  expect(heldOver(older, backends)).toEqual(want.map((number) => backend(number)));
});

it('makes one endpoint of workloads that share an address, which is ready if either is', () => {
  const [slice] = place('web', [backend(1, { isReady: false }), backend(1), backend(1, { isReady: false })], []);
  expect(slice.endpoints).toMatchObject([{ conditions: { ready: true } }]);
});

it('places each endpoint once, at most 100 to a slice, never moves one, and then has nothing left to do', () => {
  const fleets = fc.array(fc.uniqueArray(fc.nat(399), { maxLength: 350, size: 'max' }), { maxLength: 6 });
  const property = fc.property(fleets, (history) => {
    let slices = [];
    const homes = () => slices.flatMap(({ name, endpoints }) => endpoints.map(({ addresses }) => [addresses[0], name]));
    for (const numbers of history) {
      const before = new Map(homes());
      const backends = numbers.map((number) => backend(number));
      slices = place('web', backends, stored(slices));
      expect(
        homes()
          .map(([address]) => address)
          .sort(),
      ).toEqual(backends.map(({ address }) => address).sort());
      expect(homes().filter(([address, name]) => (before.get(address) ?? name) !== name)).toEqual([]);
      expect(slices.every(({ name, endpoints }) => endpoints.length <= 100 && serviceOfSlice(name) === 'web')).toBe(
        true,
      );
      expect(new Set(place('web', backends.toReversed(), stored(slices)))).toEqual(new Set(slices));
    }
  });
  fc.assert(property, { seed: 5, numRuns: 40 });
});
