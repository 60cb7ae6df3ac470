import { Condition } from '@muster/contracts';
import { STATES } from '@muster/domain/model';
import * as z from 'zod';
import { orBlank } from '../schema/building.ts';
import { fields } from '../schema/fields.ts';

// These objects are not Muster's to evaluate, so only what it reads of them is checked.

const text = z.string().optional();
const time = fields.time.optional();
const textMap = z
  .record(
    z.string(),
    z.preprocess((value) => value ?? '', z.string()),
  )
  .optional();

const metadata = z.object({
  name: z.string().min(1),
  namespace: orBlank(text),
  labels: textMap,
  annotations: textMap,
  creationTimestamp: time,
  deletionTimestamp: time,
});

const condition = z.object({ type: z.string(), status: z.string(), reason: text, message: text });
const conditions = z
  .array(condition.extend({ status: fields.conditionStatus.or(z.string()), lastTransitionTime: time }))
  .optional();
const conditioned = z.object({ conditions, v1beta2: z.object({ conditions }).optional() });

export const kubeNode = z.object({ metadata, status: z.object({ conditions }).optional() });

export const kubeCluster = z.object({
  metadata,
  spec: z.object({ paused: z.boolean().optional() }).optional(),
  status: conditioned.optional(),
});

export const kubeMachine = z.object({
  apiVersion: z.string(),
  metadata,
  spec: z.object({ clusterName: text }).optional(),
  status: conditioned
    .extend({
      nodeRef: z.object({ name: text }).optional(),
      failureReason: text,
      failureMessage: text,
      lastUpdated: time,
    })
    .optional(),
});

export const openShiftMachine = z.object({
  apiVersion: z.string(),
  metadata: metadata.extend({ ownerReferences: z.array(z.object({ controller: z.boolean().optional() })).optional() }),
  status: z
    .object({ nodeRef: z.object({ name: text }).optional(), phase: text, errorMessage: text, lastUpdated: time })
    .optional(),
});

/** What `muster get` prints of a Workload's health. */
export const reportedHealth = z
  .object({
    metadata: z.object({ creationTimestamp: orBlank(time) }),
    status: z
      .object({
        state: z.enum(STATES).optional(),
        reason: text,
        conditions: z.array(condition.extend({ status: fields.conditionStatus, since: fields.time })).optional(),
      })
      .optional(),
  })
  .transform(({ metadata, status }) => ({
    created: metadata.creationTimestamp,
    state: status?.state,
    reason: status?.reason,
    conditions: status?.conditions?.map((draft) => Condition.create(draft)),
  }));

export type ReportedHealth = Partial<z.output<typeof reportedHealth>>;
