import type { Condition } from '@muster/contracts';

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

/** Something that stands in the way, and what would remove it. */
export interface Cause {
  /** One CamelCase word, for programs. */
  readonly reason: string;
  readonly message: string;
  readonly cure: string;
}
