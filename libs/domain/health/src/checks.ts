import type { AddedCheck, CheckResult, Condition } from '@muster/contracts';
import { LONGEST_CHECK_MESSAGE, NO_CHECK, type Finding, type State } from '@muster/domain/model';

/** A check with its latest result. */
export interface Outcome extends CheckResult {
  readonly role: string;
  readonly added?: AddedCheck;
}

/** What the checks alone make of a workload. */
export interface Verdict {
  readonly state: Exclude<State, 'removed' | 'maintenance' | 'unknown'>;
  readonly reason: string;
}

const PREFIX = 'check/';
const FORMS = [
  { result: 'pending', status: 'Unknown', reason: 'Pending' },
  { result: 'passing', status: 'True', reason: 'Passing' },
  { result: 'warning', status: 'True', reason: 'Warning' },
  { result: 'failing', status: 'False', reason: 'Failing' },
] as const;

export const succeeds = ({ status }: Pick<CheckResult, 'status'>): boolean =>
  status === 'passing' || status === 'warning';

/** Results are stored as `check/NAME` conditions, and nowhere else. */
export function findingOf({ name, status: result, message, added }: Outcome): Finding {
  const { status, reason } = FORMS.find((form) => form.result === result) ?? FORMS[0];
  return { type: PREFIX + name, status, reason, message: message.slice(0, LONGEST_CHECK_MESSAGE), added };
}

/** The results in stored conditions. Only an added check records its role. */
export function outcomesIn(conditions: readonly Condition[]): Outcome[] {
  return conditions
    .filter(({ type }) => type.startsWith(PREFIX))
    .map(({ type, reason, message, added }) => {
      const { result } = FORMS.find((form) => form.reason === reason) ?? FORMS[0];
      return { name: type.slice(PREFIX.length), status: result, message, role: added?.role ?? '', added };
    });
}

const isFatal = ({ role, status }: Outcome): boolean =>
  status === 'failing' && (role === 'startup' || role === 'liveness');
const isUndecided = ({ role, status }: Outcome): boolean =>
  status === 'pending' && (role === 'startup' || role === 'readiness');

const RULES: readonly (readonly [Verdict['state'], (outcome: Outcome) => boolean])[] = [
  ['dead', isFatal],
  ['starting', (outcome) => isUndecided(outcome) && outcome.role === 'startup'],
  ['starting', isUndecided],
  ['unready', ({ role, status }) => status === 'failing' && role === 'readiness'],
  ['degraded', ({ status }) => status === 'failing'],
  ['degraded', ({ status }) => status === 'warning'],
];

function describe({ name, status, message }: Outcome): string {
  const fallback = status === 'pending' ? 'no result yet' : status;
  return `${name}: ${message === '' ? fallback : message.slice(0, LONGEST_CHECK_MESSAGE)}`;
}

export function evaluateChecks(outcomes: readonly Outcome[]): Verdict {
  for (const [state, applies] of RULES) {
    const cause = outcomes.find(applies);
    if (cause) return { state, reason: describe(cause) };
  }
  return { state: 'healthy', reason: '' };
}

/** The conditions Started, Live and Ready. */
export function summarise(outcomes: readonly Outcome[]): Finding[] {
  const unstarted = outcomes.find((outcome) => outcome.role === 'startup' && !succeeds(outcome));
  const fatal = outcomes.find(isFatal);
  const unready = fatal ?? unstarted ?? outcomes.find((outcome) => outcome.role === 'readiness' && !succeeds(outcome));
  const finding = (type: string, cause: Outcome | undefined, isChecked = true): Finding =>
    cause
      ? {
          type,
          status: 'False',
          reason: cause.status === 'failing' ? 'CheckFailing' : 'CheckPending',
          message: describe(cause),
        }
      : { type, status: 'True', reason: isChecked ? '' : NO_CHECK };
  const has = (role: string): boolean => outcomes.some((outcome) => outcome.role === role);
  return [
    finding('Started', unstarted, has('startup')),
    finding('Live', fatal, has('startup') || has('liveness')),
    finding('Ready', unready),
  ];
}
