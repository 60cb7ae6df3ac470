import { Workload } from '@muster/contracts';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { CONSUL_PREFIX, consulMetaOf, consulTagsOf, podAnnotationsOf, podFactsOf } from './pods.ts';

const consul = (values) => Object.fromEntries(Object.entries(values).map(([key, text]) => [CONSUL_PREFIX + key, text]));

it('reads back what was noted of a pod, and only from the workload of a pod', () => {
  const facts = {
    ...{ name: 'web-0', uid: 'u1', service: 'web', node: 'n1', hostIp: '', mainPort: 'http' },
    ...{ consul: 'legacy', isInjected: true, isTerminating: false, consulAgent: 'u2' },
    ...{ isHandedOver: true, isTransparent: true, virtualAddress: '192.0.2.7', exposedPaths: '' },
  };
  const metadata = { annotations: podAnnotationsOf(facts) };
  expect(podFactsOf(Workload.create({ metadata, status: { source: { kind: 'Pod' } } }))).toEqual(facts);
  expect(podFactsOf(Workload.create({ metadata }))).toBeUndefined();
});

it.each([
  ['are trimmed, and empty ones dropped', { 'service-tags': ' a, ,b,' }, ['a', 'b']],
  ['may hold an escaped comma', { 'service-tags': 'a\\,b,c' }, ['a,b', 'c']],
  ['come from the old annotation too', { 'connect-service-tags': 'b,a', 'service-tags': 'a' }, ['a', 'b']],
  ['may be the name of the pod', { 'service-tags': '$POD_NAME,x-$POD_NAME' }, ['web-0', 'x-$POD_NAME']],
])("Consul's tags %s", (_, annotations, tags) => {
  expect(consulTagsOf(consul(annotations), 'web-0')).toEqual(tags);
});

it('takes meta from annotations, but for an empty key and those that mark the owner', () => {
  const annotations = consul({
    'service-meta-team': 'blue',
    'service-meta-id': '$POD_NAME',
    'service-meta-': 'x',
    'service-meta-managed-by': 'me',
    'service-meta-k8s-namespace': 'other',
    'service-tags': 'a',
  });
  expect(consulMetaOf(annotations, 'web-0')).toEqual({ team: 'blue', id: 'web-0' });
});

it("reads back any list of Consul's tags whose commas are escaped", () => {
  fc.assert(
    fc.property(fc.uniqueArray(fc.stringMatching(/^[a-c,=$é]{1,4}$/)), (tags) => {
      const written = tags.map((tag) => tag.replaceAll(',', '\\,')).join(' , ');
      expect(consulTagsOf(consul({ 'service-tags': written }), 'web-0')).toEqual(tags);
    }),
    { seed: 1 },
  );
});
