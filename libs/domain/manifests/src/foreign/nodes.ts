import { Workload, type Condition, type Draft } from '@muster/contracts';
import { compareText, formatTime } from '@muster/contracts/core';
import { normaliseName } from '@muster/domain/model';
import { KIND_LABEL } from '../native/policy-advice.ts';
import { isConditionStatus } from '../schema/fields.ts';
import { LIMITS } from '../schema/limits.ts';

const CONFIRMED_HEALTHY = 'remediation.medik8s.io/manually-confirmed-healthy';

/** Kubernetes' JSON has text or null, and its typed client gives a Date. */
type Time = string | Date | null;

// These types hold only what Muster reads. The objects may have any other fields.

export interface KubeMetadata {
  readonly name: string;
  readonly namespace?: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
  readonly creationTimestamp?: Time;
  readonly deletionTimestamp?: Time;
}

export interface KubeCondition {
  readonly type: string;
  readonly status: string;
  readonly lastTransitionTime?: Time;
  readonly reason?: string;
  readonly message?: string;
}

export interface KubeNode {
  readonly metadata: KubeMetadata;
  readonly status?: { readonly conditions?: readonly KubeCondition[] };
}

/** As in Go, an absent time is long ago. */
export const epochOf = (time: Time | undefined): number => new Date(time ?? 0).getTime() || 0;

export const isAnnotated = ({ annotations = {} }: KubeMetadata, key: string): boolean =>
  Object.hasOwn(annotations, key);

export const asLine = (text: string): string => text.slice(0, LIMITS.message).replace(/\p{Cc}+/gu, ' ');

/** Without heartbeat times and in a fixed order, so that only a real change gives a different workload. */
export function nativeConditions(
  family: 'node' | 'machine',
  conditions: readonly KubeCondition[] = [],
): Draft<Condition>[] {
  return conditions
    .filter(({ status }) => isConditionStatus(status))
    .map(({ type, status, lastTransitionTime, reason = '', message = '' }) => ({
      type: `${family}/${asLine(type)}`.slice(0, LIMITS.conditionType),
      status,
      since: formatTime(epochOf(lastTransitionTime)),
      reason: asLine(reason),
      message: asLine(message),
    }))
    .sort((a, b) => compareText(a.type, b.type));
}

/** A Node is in no namespace, so the caller names one for its workload. */
export function nodeToWorkload({ metadata, status }: KubeNode, namespace: string): Workload {
  const { name, labels } = metadata;
  return Workload.create({
    metadata: { name: normaliseName(name), namespace, labels: { ...labels, [KIND_LABEL]: 'Node' } },
    spec: {
      observed: {
        conditions: nativeConditions('node', status?.conditions),
        attachment: 'found',
        confirmedHealthy: isAnnotated(metadata, CONFIRMED_HEALTHY),
      },
    },
    status: { source: { apiVersion: 'v1', kind: 'Node', name } },
  });
}
