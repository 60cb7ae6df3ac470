import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { presentResource, translate } from '../index.ts';
import { damaged } from '../test/arbitraries.ts';
import { accepted, errorsOf, native, warningsOf } from '../test/documents.ts';

const maistra = (kind, spec, name = 'default') => ({ apiVersion: 'maistra.io/v1', kind, metadata: { name }, spec });
const own = (kind, spec, name = 'default') => native(kind, spec, { name });
const ref = { name: 'basic', namespace: 'istio-system' };
const selecting = (requirement) => ({ memberSelectors: [{ matchExpressions: [requirement] }] });

describe("Maistra's kinds", () => {
  it('become their native counterparts', () => {
    expect(accepted(maistra('ServiceMeshMember', { controlPlaneRef: ref })).spec).toEqual({ meshRef: ref });
    expect(accepted(maistra('ServiceMeshMemberRoll', { members: null })).spec.members).toEqual([]);
    expect(accepted(maistra('ServiceMeshControlPlane', { mode: 'ClusterWide' }, 'basic')).spec).toMatchObject({
      defaultMemberSelectors: [{ matchLabels: { 'istio-injection': 'enabled' } }],
    });
  });

  it('name what has no effect', () => {
    expect(warningsOf(maistra('ServiceMeshControlPlane', { tracing: { type: 'None' } }))).toEqual([
      'spec.tracing: configures an Istio installation; it has no effect',
    ]);
  });

  it("come with Kubernetes' namespaces", () => {
    const metadata = { name: 'shop', labels: { a: 'b' }, deletionTimestamp: '2026-01-05T10:00:00Z' };
    expect(accepted({ apiVersion: 'v1', kind: 'Namespace', metadata, spec: { finalizers: [] } })).toMatchObject({
      metadata: { name: 'shop', namespace: '', labels: { a: 'b' } },
      spec: { terminating: true },
    });
  });
});

it.each([
  [maistra('ServiceMeshMember', { controlPlaneRef: ref }, 'mine'), /^metadata.name: .*name it default/],
  [maistra('ServiceMeshMember', { controlPlaneRef: { name: 'basic' } }), /^spec.controlPlaneRef.namespace: /],
  [maistra('ServiceMeshMemberRoll', {}, 'mine'), /^metadata.name: .*name it default/],
  [maistra('ServiceMeshMemberRoll', { members: ['team-*'] }), /^spec.members\[0\]: .*own MemberRoll takes patterns/],
  [maistra('ServiceMeshMemberRoll', { members: ['a', 'a'] }), /^spec.members\[1\]: .*twice/],
  [maistra('ServiceMeshMemberRoll', { members: ['*', 'a'] }), /^spec.members: has \* and names/],
  [maistra('ServiceMeshMemberRoll', { members: ['a'], memberSelectors: [{}] }), /^spec.memberSelectors: does not go/],
  [own('MeshMember', { meshRef: ref }, 'mine'), /^metadata.name: .*name it default/],
  [own('MemberRoll', {}, 'mine'), /^metadata.name: .*name it default/],
  [own('MemberRoll', { members: ['Team'] }), /^spec.members\[0\]: .*lower-case/],
  [own('MemberRoll', selecting({ key: 'a', operator: 'Like', values: ['b'] })), /operator: .*In, NotIn, Exists/],
  [own('MemberRoll', selecting({ key: 'a', operator: 'In' })), /values: is empty/],
  [own('Namespace', {}, 'a.b'), /^metadata.name: .*not a valid namespace/],
])('refuses %j', (document, error) => {
  expect(errorsOf(document)).toEqual([expect.stringMatching(error)]);
});

it('turns a damaged object into errors, or into one whose native form reads back the same', () => {
  const whole = [
    maistra('ServiceMeshControlPlane', { mode: 'ClusterWide', tracing: {} }, 'basic'),
    maistra('ServiceMeshMember', { controlPlaneRef: ref }),
    maistra('ServiceMeshMemberRoll', { members: ['a', 'b'] }),
    maistra('ServiceMeshMemberRoll', selecting({ key: 'a', operator: 'In', values: ['b'] })),
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop', labels: { a: 'b' } } },
  ];
  fc.assert(
    fc.property(fc.oneof(...whole.map(damaged)), (document) => {
      const { manifests, errors, notes } = translate(document, { namespace: 'default' });
      expect(manifests.length + errors.length + notes.length).toBeGreaterThan(0);
      for (const { kind, resource } of manifests) expect(accepted(presentResource(kind, resource))).toEqual(resource);
    }),
    { seed: 1, numRuns: 200 },
  );
});
