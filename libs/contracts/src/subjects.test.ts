import fc from 'fast-check';
import { expect, it } from 'vitest';
import { allKinds } from './kinds.ts';
import {
  fromToken,
  healthSubject,
  identityTokens,
  namesIn,
  resourceSubject,
  serviceSubject,
  toToken,
} from './subjects.ts';

it.each([
  ['a workload', healthSubject('shop', 'web', 'web-192.0.2.10'), 'muster.v1.health.shop.web.web-192_0_2_10'],
  ['a workload without a service', healthSubject('shop', '', 'vm-1'), 'muster.v1.health.shop._.vm-1'],
  ['a service', serviceSubject('shop', 'api.v2'), 'muster.v1.service.shop.api_v2'],
  ['a service with an underscore', serviceSubject('shop', 'api_v2'), 'muster.v1.service.shop.api~v2'],
  ['a service with capitals', healthSubject('shop', 'Web', 'a'), 'muster.v1.health.shop.web.a'],
  ['a resource', resourceSubject('workloads', 'shop', 'a.b'), 'muster.v1.resource.workloads.shop.a_b'],
  ['a resource without a namespace', resourceSubject('namespaces', '', 'shop'), 'muster.v1.resource.namespaces._.shop'],
  ['an agent', identityTokens({ namespace: 'shop', name: 'vm.example.com' }), 'shop.vm_example_com'],
  ["one of Muster's services", identityTokens({ namespace: '', name: 'gateway' }), '_.gateway'],
])('%s has its subject', (_name, subject, expected) => {
  expect(subject).toBe(expected);
});

const label = fc.stringMatching(/^[a-z0-9]([-a-z0-9]{0,5}[a-z0-9])?$/);
const name = fc.array(label, { minLength: 1, maxLength: 4 }).map((labels) => labels.join('.'));
const orNone = (arbitrary) => fc.option(arbitrary, { nil: '' });
const seeded = { seed: 1, numRuns: 300 };

it('turns a name into one token and back', () => {
  fc.assert(
    fc.property(orNone(name), (text) => /^[\w-]+$/.test(toToken(text)) && fromToken(toToken(text)) === text),
    seeded,
  );
});

it('finds the names in a health or service subject', () => {
  fc.assert(
    fc.property(label, orNone(name), name, (namespace, service, name) => {
      expect(healthSubject(namespace, service, name).split('.')).toHaveLength(6);
      expect(namesIn(healthSubject(namespace, service, name))).toEqual({ namespace, name });
      expect(namesIn(serviceSubject(namespace, name))).toEqual({ namespace, name });
    }),
    seeded,
  );
});

it.each(['_', 'a_b', 'a.b', 'a_.b', 'a._b', '__a'])('finds the service %s in its subject', (name) => {
  expect(namesIn(serviceSubject('shop', name)).name).toBe(name);
});

it('keys a resource under the prefix of its own kind alone, with its names', () => {
  fc.assert(
    fc.property(fc.constantFrom(...allKinds), orNone(label), name, (kind, namespace, name) => {
      const key = kind.keyOf(kind.codec.create({ metadata: { namespace, name } }));
      expect(allKinds.filter(({ prefix }) => key.startsWith(prefix))).toEqual([kind]);
      expect(namesIn(key)).toEqual({ namespace, name });
    }),
    seeded,
  );
});
