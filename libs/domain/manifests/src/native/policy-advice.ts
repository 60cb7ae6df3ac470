import type { RemediationPolicy, RemediationPolicySpec } from '@muster/contracts';
import type { Conversion } from '../format.ts';
import { either, quote, type Flaw } from '../problems.ts';
import { endsOf } from '../schema/amounts.ts';
import { isEmptySelector } from '../schema/names.ts';
import { misspeltWord } from '../schema/suggest.ts';

/** The label that tells a workload which stands for a `Machine` or a `Node`. */
export const KIND_LABEL = 'muster.dev/kind';

const SUMMARIES = ['Connected', 'Started', 'Live', 'Ready'];
const FAMILIES = ['check', 'node', 'machine'];
const SYNONYMS = new Map(
  Object.entries({ liveness: 'Live', alive: 'Live', readiness: 'Ready', healthy: 'Ready', startup: 'Started' }),
);

function cureForType(type: string): string {
  const [, family = '', rest = ''] = /^([^/]+)\/(.+)$/.exec(type) ?? [];
  const meantFamily = misspeltWord(family, FAMILIES);
  if (meantFamily !== undefined) return `did you mean ${meantFamily}/${rest}?`;
  const meant = SYNONYMS.get(type.toLowerCase()) ?? misspeltWord(type, SUMMARIES);
  if (meant !== undefined) return `did you mean ${meant}?`;
  if (/^(\w+Pressure|NetworkUnavailable)$/.test(type)) return `did you mean node/${type}?`;
  return `write ${either([...SUMMARIES, 'check/NAME', 'node/TYPE', 'machine/TYPE'])}`;
}

const canOccur = (type: string): boolean =>
  SUMMARIES.includes(type) || FAMILIES.some((family) => type.startsWith(`${family}/`) && type !== `${family}/`);

function ruleFlaws({ unhealthyConditions }: RemediationPolicySpec): Flaw[] {
  return unhealthyConditions.flatMap(({ type, status }, index) => {
    const flaw = (field: string, message: string): Flaw => ({ path: ['unhealthyConditions', index, field], message });
    if (!canOccur(type)) return flaw('type', `no workload can have the condition ${quote(type)}; ${cureForType(type)}`);
    if (status !== 'True' || !SUMMARIES.includes(type)) return [];
    return flaw('status', `is True, so workloads that are well get repaired; did you mean False?`);
  });
}

/** The setting that shuts the budget at the first failure, if one does. */
function shutBy({ unhealthyRange, minHealthy, maxUnhealthy, atLeastOne }: RemediationPolicySpec): string | undefined {
  if (unhealthyRange !== '') return endsOf(unhealthyRange)?.most === 0 ? 'unhealthyRange' : undefined;
  if (minHealthy === '100%') return 'minHealthy';
  return maxUnhealthy === '0' || (maxUnhealthy === '0%' && !atLeastOne) ? 'maxUnhealthy' : undefined;
}

function reasonsNeverToFire(spec: RemediationPolicySpec): Flaw[] {
  const flaws: Flaw[] = [];
  const never = (path: Flaw['path'], cause: string, cure: string): void => {
    flaws.push({ path, message: `${cause}, so nothing is ever repaired; ${cure}` });
  };
  // A Machine needs no rule to be unhealthy: its Node may go missing.
  const isForMachines = spec.selector.matchLabels[KIND_LABEL] === 'Machine';
  if (spec.unhealthyConditions.length === 0 && ['', '0s'].includes(spec.startupTimeout) && !isForMachines) {
    const cure = 'add a rule, such as {type: Live, status: "False", timeout: 30s}';
    never(['unhealthyConditions'], 'is empty and there is no startupTimeout', cure);
  }
  const setting = shutBy(spec);
  if (setting !== undefined) never([setting], 'allows no target to fail', 'change it, or set paused if that is meant');
  const everyone = spec.exempt.findIndex(isEmptySelector);
  if (everyone >= 0) never(['exempt', everyone], 'is empty and matches every target', 'fill it in, or remove it');
  return flaws;
}

function overruled(spec: RemediationPolicySpec): Flaw[] {
  return (['maxUnhealthy', 'minHealthy'] as const)
    .filter((field) => spec.unhealthyRange !== '' && spec[field] !== '')
    .map((field) => ({ path: [field], message: 'has no effect beside unhealthyRange; keep one' }));
}

export function adviseOnPolicy({ spec }: RemediationPolicy, warn: Conversion['warn']): void {
  for (const { path, message } of [...ruleFlaws(spec), ...reasonsNeverToFire(spec), ...overruled(spec)]) {
    warn(['spec', ...path], message);
  }
}
