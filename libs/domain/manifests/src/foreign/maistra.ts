import { kinds } from '@muster/contracts';
import { isDnsLabel } from '@muster/contracts/core';
import * as z from 'zod';
import type { Format } from '../format.ts';
import { distinctEntries, memberSelectors, meshRef, soleName } from '../native/meshes.ts';
import { report, textLike } from '../schema/building.ts';
import { fields } from '../schema/fields.ts';
import { ignored } from '../schema/metadata.ts';
import { convertTo, objectFields } from './object.ts';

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

const controlPlane: Format<z.output<typeof planeDocument>> = {
  kind: 'ServiceMeshControlPlane',
  apiVersions: ['maistra.io/v2', 'maistra.io/v1'],
  schema: planeDocument,
  convert(document, { namespace, warn }) {
    const { mode, ...rest } = document.spec;
    for (const field of Object.keys(rest)) warn(['spec', field], 'configures an Istio installation; it has no effect');
    const defaultMemberSelectors = mode === 'ClusterWide' ? [{ matchLabels: { 'istio-injection': 'enabled' } }] : [];
    return convertTo(kinds.Mesh, document, namespace, { defaultMemberSelectors });
  },
};

const member: Format<z.output<typeof memberDocument>> = {
  kind: 'ServiceMeshMember',
  apiVersions: ['maistra.io/v1'],
  schema: memberDocument,
  convert: (document, { namespace }) =>
    convertTo(kinds.MeshMember, document, namespace, { meshRef: document.spec.controlPlaneRef }),
};

const roll: Format<z.output<typeof rollDocument>> = {
  kind: 'ServiceMeshMemberRoll',
  apiVersions: ['maistra.io/v1'],
  schema: rollDocument,
  convert: (document, { namespace }) => convertTo(kinds.MemberRoll, document, namespace, document.spec),
};

/** Kubernetes' own, whose labels a roll's selectors read. */
const kubernetesNamespace: Format<z.output<typeof namespaceDocument>> = {
  kind: 'Namespace',
  apiVersions: ['v1'],
  schema: namespaceDocument,
  convert: (document) =>
    convertTo(kinds.Namespace, document, '', { terminating: document.metadata.deletionTimestamp !== undefined }),
};

export const maistra: readonly Format[] = [controlPlane, member, roll, kubernetesNamespace];
