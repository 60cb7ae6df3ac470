import type { Kind } from '@muster/contracts';
import type * as z from 'zod';
import { clusterApi } from './foreign/cluster-api.ts';
import { istio } from './foreign/istio.ts';
import { machineApiCheck } from './foreign/machine-api.ts';
import { maistra } from './foreign/maistra.ts';
import { nodeHealthCheck } from './foreign/medik8s.ts';
import type { Format } from './format.ts';
import type { NativeFormat } from './native/kind.ts';
import { maintenance, silence } from './native/maintenance.ts';
import { meshKinds } from './native/meshes.ts';
import { remediationPolicy } from './native/remediation-policy.ts';
import { servicePolicy } from './native/service-policy.ts';
import { webhook } from './native/webhook.ts';
import { weightOverride } from './native/weight-override.ts';
import { workloadGroup } from './native/workload-group.ts';
import { workload } from './native/workload.ts';

const native: readonly NativeFormat[] = [
  workload,
  workloadGroup,
  maintenance,
  weightOverride,
  ...meshKinds,
  remediationPolicy,
  webhook,
  servicePolicy,
  silence,
];

export const formats: readonly Format[] = [
  ...native,
  ...istio,
  ...maistra,
  ...clusterApi,
  machineApiCheck,
  nodeHealthCheck,
];

export const nativeFormatOf = (kind: Kind): NativeFormat | undefined =>
  native.find((format) => format.kind === kind.name);

/** The schema of a kind's documents, for `z.toJSONSchema(schema, { io: 'input' })`. None if it cannot be applied. */
export const schemaOf = (kind: Kind): z.ZodType | undefined => nativeFormatOf(kind)?.schema;
