import { kinds, MemberRoll, Mesh, MeshMember, Namespace, type Draft, type Resource } from '@muster/contracts';
import { isDnsLabel } from '@muster/contracts/core';
import { z } from 'zod';
import type { Format } from '../format.ts';
import { distinctEntries, memberSelectors, meshRef, soleName } from '../native/meshes.ts';
import { report, textLike } from '../schema/building.ts';
import { fields } from '../schema/fields.ts';
import { ignored } from '../schema/metadata.ts';
import { identify, objectFields, type ForeignObject } from './object.ts';

const soleObject = { ...objectFields, metadata: objectFields.metadata.extend({ name: soleName }) };

const planeDocument = z.strictObject({
  ...objectFields,
  spec: z.looseObject({ mode: z.enum(['MultiTenant', 'ClusterWide']).optional() }).default({}),
});

const memberDocument = z.strictObject({ ...soleObject, spec: z.strictObject({ controlPlaneRef: meshRef }) });

const entry = textLike(
  'a namespace or *',
  (text) => text === '*' || isDnsLabel(text),
  "use lower-case letters, digits and inner hyphens; only Muster's own MemberRoll takes patterns",
);

const rollDocument = z.strictObject({
  ...soleObject,
  spec: z
    .strictObject({ members: distinctEntries(entry).optional(), memberSelectors: memberSelectors.optional() })
    .check((payload) => {
      const { members = [], memberSelectors: selectors = [] } = payload.value;
      if (members.includes('*') && members.length > 1) report(payload, ['members'], 'has * and names; keep one');
      if (members.length > 0 && selectors.length > 0) {
        report(payload, ['memberSelectors'], "does not go with members; keep one, or use Muster's own MemberRoll");
      }
    })
    .default({}),
});

const namespaceDocument = z.strictObject({
  ...objectFields,
  metadata: objectFields.metadata.extend({ name: fields.namespace }),
  spec: ignored,
});

function outline(document: ForeignObject, defaultNamespace: string): Pick<Draft<Resource>, 'metadata' | 'status'> {
  const { name, namespace, source } = identify(document, defaultNamespace);
  const { labels, annotations } = document.metadata;
  return { metadata: { name, namespace, labels, annotations }, status: { source } };
}

const controlPlane: Format<z.output<typeof planeDocument>> = {
  kind: 'ServiceMeshControlPlane',
  apiVersions: ['maistra.io/v2', 'maistra.io/v1'],
  schema: planeDocument,
  convert(document, { namespace, warn }) {
    const { mode, ...rest } = document.spec;
    for (const field of Object.keys(rest)) warn(['spec', field], 'configures an Istio installation; it has no effect');
    const defaultMemberSelectors = mode === 'ClusterWide' ? [{ matchLabels: { 'istio-injection': 'enabled' } }] : [];
    const resource = Mesh.create({ ...outline(document, namespace), spec: { defaultMemberSelectors } });
    return [{ kind: kinds.Mesh, resource }];
  },
};

const member: Format<z.output<typeof memberDocument>> = {
  kind: 'ServiceMeshMember',
  apiVersions: ['maistra.io/v1'],
  schema: memberDocument,
  convert(document, { namespace }) {
    const spec = { meshRef: document.spec.controlPlaneRef };
    return [{ kind: kinds.MeshMember, resource: MeshMember.create({ ...outline(document, namespace), spec }) }];
  },
};

const roll: Format<z.output<typeof rollDocument>> = {
  kind: 'ServiceMeshMemberRoll',
  apiVersions: ['maistra.io/v1'],
  schema: rollDocument,
  convert(document, { namespace }) {
    const resource = MemberRoll.create({ ...outline(document, namespace), spec: document.spec });
    return [{ kind: kinds.MemberRoll, resource }];
  },
};

/** Kubernetes' own, whose labels a roll's selectors read. */
const kubernetesNamespace: Format<z.output<typeof namespaceDocument>> = {
  kind: 'Namespace',
  apiVersions: ['v1'],
  schema: namespaceDocument,
  convert(document) {
    const clusterScoped = { ...document, metadata: { ...document.metadata, namespace: '' } };
    const spec = { terminating: document.metadata.deletionTimestamp !== undefined };
    return [{ kind: kinds.Namespace, resource: Namespace.create({ ...outline(clusterScoped, ''), spec }) }];
  },
};

export const maistra: readonly Format[] = [controlPlane, member, roll, kubernetesNamespace];
