import { kubeTime } from './objects.ts';

export interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
  readonly severity?: string;
  readonly observedGeneration?: number;
  readonly lastTransitionTime?: string;
}

type Conditions = readonly Condition[] | null | undefined;

export const conditionIn = (conditions: Conditions, type: string): Condition | undefined =>
  conditions?.find((each) => each.type === type);

export const holds = (conditions: Conditions, type: string): boolean =>
  conditionIn(conditions, type)?.status === 'True';

/** Its time moves only with its status. */
export function dated(condition: Condition, previous: Conditions, now: number): Condition {
  const before = conditionIn(previous, condition.type);
  const since = before?.status === condition.status ? before.lastTransitionTime : undefined;
  return { ...condition, lastTransitionTime: since ?? kubeTime(now) };
}

/** Others' conditions keep their place. */
export function withConditions(current: readonly Condition[], wanted: readonly Condition[], now: number): Condition[] {
  const own = wanted.map((condition) => dated(condition, current, now));
  return [
    ...current.map((each) => conditionIn(own, each.type) ?? each),
    ...own.filter(({ type }) => !conditionIn(current, type)),
  ];
}
