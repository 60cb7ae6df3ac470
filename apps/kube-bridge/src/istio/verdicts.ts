import type { CheckResult, HealthEvent, Workload } from '@muster/contracts';
import { checksOf, findCondition, HOST_UNREACHABLE, LONGEST_CHECK_MESSAGE } from '@muster/domain/model';
import { annotationOf, HEALTH_CHECKS, healthyOf, isControlled, type Entry } from './types.ts';

/** The check that carries istiod's verdict on an entry that no agent of Muster's reports for. */
export const BORROWED_CHECK = 'istio';

export interface Verdict {
  readonly isHealthy: boolean;
  readonly message: string;
}

export function borrowedIn(event: HealthEvent | undefined): Pick<CheckResult, 'status' | 'message'> | undefined {
  const condition = findCondition(event?.conditions ?? [], `check/${BORROWED_CHECK}`);
  return condition?.added && { status: condition.reason.toLowerCase(), message: condition.message };
}

/** What the borrowed check should say. Muster never borrows a verdict that it wrote, or that has no say in Istio. */
export function toBorrow(
  entry: Entry,
  { spec, status }: Workload,
): Pick<CheckResult, 'status' | 'message'> | undefined {
  const healthy = healthyOf(entry);
  if (!healthy || isControlled(entry) || status.agent !== '' || spec.reporting !== 'required') return undefined;
  if (healthy.status === 'True') return { status: 'passing', message: '' };
  return {
    status: 'failing',
    message: (healthy.message ?? 'Istio finds it unhealthy').slice(0, LONGEST_CHECK_MESSAGE),
  };
}

/** Whether any check has a say in the workload's readiness. A lease alone says nothing of the application. */
export const isProbed = (workload: Workload, { conditions }: HealthEvent): boolean =>
  checksOf(workload).some(({ setsTag }) => setsTag === '') ||
  conditions.some(({ type, added }) => added && added.role !== 'advisory' && type !== `check/${BORROWED_CHECK}`);

/** Muster's own verdict, if it has one. It rests on `Ready`, because advisory checks have no say in the state. */
export function verdictIn(event: HealthEvent): Verdict | undefined {
  if (event.state === 'maintenance') return { isHealthy: false, message: event.reason };
  const [connected, ready] = ['Connected', 'Ready'].map((type) => findCondition(event.conditions, type));
  if (connected?.reason === HOST_UNREACHABLE) return { isHealthy: false, message: connected.message };
  if (connected?.status !== 'True' || !ready || ready.reason === 'CheckPending' || borrowedIn(event)) return undefined;
  return { isHealthy: ready.status === 'True', message: ready.message };
}

/** How Muster's verdict differs from the one that istiod has stored, if it does. */
export function disagreementOn(entry: Entry, event: HealthEvent): string | undefined {
  if (annotationOf(entry, HEALTH_CHECKS) === undefined || isControlled(entry)) return undefined;
  const connected = findCondition(event.conditions, 'Connected');
  const lost = connected?.status === 'False' ? { isHealthy: false, message: connected.message } : undefined;
  const [ours, theirs] = [verdictIn(event) ?? lost, healthyOf(entry)?.status];
  if (!ours || ours.isHealthy === (theirs === 'True')) return undefined;
  const finding = ours.isHealthy ? 'healthy' : `unhealthy (${ours.message})`;
  return `Muster finds it ${finding}, but its Healthy condition is ${theirs ?? 'absent'}`;
}
