import type { Condition, Resource } from '@muster/contracts';
import { formatTime } from '@muster/contracts/core';

/** A condition before it is known since when it has held. */
export interface Finding extends Partial<Omit<Condition, 'since'>> {
  readonly type: string;
  readonly status: string;
}

export const findCondition = (conditions: readonly Condition[], type: string): Condition | undefined =>
  conditions.find((condition) => condition.type === type);

/** Dates each finding: `since` moves to `time` only if its status differs from that in `previous`. */
export function dateConditions(
  findings: readonly Finding[],
  previous: readonly Condition[],
  time: string,
): Condition[] {
  return findings.map(({ type, status, reason = '', message = '', added }) => {
    const before = findCondition(previous, type);
    return { type, status, since: before?.status === status ? before.since : time, reason, message, added };
  });
}

/** The resource with these conditions and `more` in its status, as of its present generation. */
export function withObserved<T extends Resource & { readonly status: { readonly conditions: readonly Condition[] } }>(
  resource: T,
  findings: readonly Finding[],
  now: number,
  more?: Partial<T['status']>,
): T {
  const { metadata, status } = resource;
  const conditions = dateConditions(findings, status.conditions, formatTime(now));
  return { ...resource, status: { ...status, ...more, conditions, observedGeneration: metadata.generation } };
}

/** Something that stands in the way, and what would remove it. */
export interface Cause {
  /** One CamelCase word, for programs. */
  readonly reason: string;
  readonly message: string;
  readonly cure: string;
}
