import type { HealthEvent } from '@muster/contracts';
import { describeStep } from '@muster/domain/remediation';
import { clean } from '@muster/platform/command';
import { paint } from '../output/colour.ts';
import { count } from '../output/print.ts';
import { field, TextTable } from '../output/table.ts';
import { naturalKey, span } from '../output/values.ts';
import type { NamedTarget, Report } from './report.ts';

const COLUMNS = [
  field('TARGET', 'name'),
  field('VERDICT', 'verdict', { coloured: true }),
  field('PLAN', 'plan'),
  field('REASON', 'reason', { prose: true }),
];

/** Causes that hold for the whole policy, and so are said once. The budget has its own line. */
const BUDGET = ['TooManyUnhealthy', 'TooFewUnhealthy'];
const HOLDS = ['RepairsPaused', 'Paused', 'StormCooldown', 'Cooldown', 'InFlightLimit'];

export const titleOf = ({ kind, namespace, name }: Report): string =>
  `${kind} ${namespace === '' ? '' : `${namespace}/`}${name}`;

/** Why a target is not healthy, though no rule counts against it. */
function excuseOf({ state, reason, observed }: HealthEvent): string {
  if (observed?.excluded) return 'it is annotated to be left alone';
  if (observed?.unjudged) return 'its cluster or its provider has yet to start';
  return reason === '' ? `it is ${state}` : reason;
}

function planOf({ standing, repair, remediate, dueAt }: NamedTarget, now: number): string {
  if (repair) return 'under repair';
  if (remediate) return 'repair';
  if (standing === 'pending') return `due in ${span(Date.parse(dueAt) - now)}`;
  return standing === 'unhealthy' ? 'held' : 'none';
}

function rowOf(target: NamedTarget, now: number): object {
  const { name, standing, message, repair, causes, event } = target;
  const own = causes.filter(({ reason }) => !BUDGET.includes(reason) && !HOLDS.includes(reason));
  const reasons = [
    message || (standing === 'healthy' ? '' : excuseOf(event)),
    repair ? `${repair.metadata.name}: ${repair.status.message}` : '',
    ...own.map((cause) => cause.message),
  ];
  const verdict = standing === 'unsettled' ? 'not healthy' : standing;
  return { name, verdict, plan: planOf(target, now), reason: reasons.filter(Boolean).join('; ') };
}

function headline({ policy, expected, targets }: Report): string {
  if (expected === 0) return 'has no targets';
  const chosen = targets.filter(({ remediate }) => remediate).length;
  if (chosen === 0) return 'would repair nothing now';
  const how = `${count(chosen, 'target')} now, by ${policy.spec.steps.map(describeStep).join(', then ')}`;
  return `would repair ${how}${policy.spec.dryRun ? ', if it were no dry run' : ''}`;
}

/** Targets that are healthy and under no repair are only counted. */
export function renderReport(report: Report, now: number): string[] {
  const { remediationAllowed, budget, targets } = report;
  const holds = targets.flatMap(({ causes }) => causes).filter(({ reason }) => HOLDS.includes(reason));
  const rows = targets
    .filter(({ standing, repair }) => standing !== 'healthy' || repair)
    .sort((a, b) => (naturalKey(a.name) < naturalKey(b.name) ? -1 : 1))
    .map((target) => rowOf(target, now));
  return [
    `${paint('bold', clean(titleOf(report)))} ${clean(headline(report))}.`,
    `The budget is ${remediationAllowed ? paint('green', 'open') : paint('red', 'shut')}: ${clean(budget)}.`,
    ...[...new Set(holds.map(({ message }) => message))].map((message) => `Held back: ${clean(message)}.`),
    ...(rows.length > 0 ? ['', ...new TextTable(COLUMNS, { wide: true }).render(rows)] : []),
  ];
}
