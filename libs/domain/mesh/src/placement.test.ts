import { MemberRoll, Namespace } from '@muster/contracts';
import { expect, it } from 'vitest';
import { evaluateNamespace, MEMBER_OF } from './placement.ts';

const rolls = ['a', 'b'].map((namespace) =>
  MemberRoll.create({ metadata: { namespace }, spec: { members: ['shop'] } }),
);

it.each([
  { name: 'the first by name', labels: {}, mesh: '', want: 'a' },
  { name: 'the one that has it', labels: {}, mesh: 'b/m', want: 'b' },
  { name: 'the one that its label names', labels: { [MEMBER_OF]: 'b' }, mesh: 'a/m', want: 'b' },
  { name: 'the one that has it, if its label names a third', labels: { [MEMBER_OF]: 'c' }, mesh: 'b/m', want: 'b' },
])('of two rolls, a namespace goes to $name', ({ labels, mesh, want }) => {
  const namespace = Namespace.create({ metadata: { name: 'shop', labels }, status: { mesh } });
  const meshIn = (home) => (home === 'shop' ? undefined : { namespace: home, name: 'm' });
  expect(evaluateNamespace({ namespace, member: undefined, rolls, meshIn }).mesh.namespace).toBe(want);
});
