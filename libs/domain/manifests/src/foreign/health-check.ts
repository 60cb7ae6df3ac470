import { kinds, type Draft, type RemediationPolicy, type RemediationPolicySpec } from '@muster/contracts';
import * as z from 'zod';
import type { Conversion, Converted } from '../format.ts';
import { templateFields } from '../native/remediation-policy.ts';
import { quote, type Path } from '../problems.ts';
import { attemptLimit, inFlightLimit, UNLIMITED } from '../schema/amounts.ts';
import { line, listOf, report } from '../schema/building.ts';
import { booleanAsStatus, fields, isConditionStatus } from '../schema/fields.ts';
import { LIMITS } from '../schema/limits.ts';
import { ignored, without } from '../schema/metadata.ts';
import { misspeltWord } from '../schema/suggest.ts';
import { describeIssue } from '../schema/wording.ts';
import { convertTo, objectFields, type ForeignObject } from './object.ts';

/** Annotations by which a check opts in to what its own tool lacks. */
const OPT_INS = {
  'muster.dev/max-attempts': attemptLimit,
  'muster.dev/max-in-flight': inFlightLimit,
  'muster.dev/storm-cooldown': fields.duration,
  'muster.dev/at-least-one': z.enum(['true', 'false']),
};
const optIns = z.object(OPT_INS).partial();

/** Cluster API keeps a copy of the object there, with its ever-changing status. */
const CONVERSION_DATA = 'cluster.x-k8s.io/conversion-data';

/** What the checks of Cluster API, OpenShift and medik8s have beside their spec. */
export const checkFields = {
  ...objectFields,
  metadata: objectFields.metadata.check((payload) => {
    const { error } = optIns.safeParse(payload.value.annotations ?? {}, { error: describeIssue });
    for (const { path, message } of error?.issues ?? []) report(payload, ['annotations', ...path], message);
  }),
};

export const ruleFields = {
  type: line(LIMITS.conditionType - 'machine/'.length).min(1),
  status: booleanAsStatus(line(256).min(1)),
};

export const timedRule = z.strictObject({ ...ruleFields, timeout: fields.duration });

export const MOST_RULES = 100;

export const rulesOf = (rule: z.ZodType<Rule>): z.ZodType<Rule[]> =>
  listOf(rule, MOST_RULES).refine((rules) => rules.length > 0, 'is empty; add a rule');

export const objectReference = z
  .strictObject({ ...templateFields, uid: ignored, resourceVersion: ignored, fieldPath: ignored })
  .transform(({ apiVersion, kind, name, namespace }) => ({ apiVersion, kind, name, namespace }));

/** Kubernetes' IntOrString, in which text must be a percentage. */
export const intOrPercent = z.union([z.int32(), z.string()]).check((payload) => {
  const { value } = payload;
  if (typeof value === 'number' || /^[-+]?\d{1,9}%$/.test(value)) return;
  const cure = /^\d+$/.test(value) ? 'remove the quotes' : 'write one like 2 or 40%';
  report(payload, [], `${quote(value)} is neither a whole number nor a percentage; ${cure}`);
});

export interface Rule {
  readonly type: string;
  readonly status: string;
  readonly timeout: string;
}

/** The rules at `path` as a policy has them, less those that cannot match. */
export function nativeRules(
  family: 'node' | 'machine',
  rules: readonly Rule[],
  path: Path,
  { warn }: Conversion,
): Rule[] {
  return rules.flatMap(({ type, status, timeout }, index) => {
    if (isConditionStatus(status)) return { type: `${family}/${type}`, status, timeout };
    warn([...path, index, 'status'], `is ${quote(status)}, so the rule never matches; write True, False or Unknown`);
    return [];
  });
}

/** None of the tools limits its repairs, waits between them or gives up, unless the check opts in. */
export function policyOf(check: ForeignObject, spec: Draft<RemediationPolicySpec>, conversion: Conversion): Converted {
  const { annotations = {} } = check.metadata;
  const opted = optIns.parse(annotations);
  const metadata = { ...check.metadata, annotations: without(annotations, [CONVERSION_DATA]) };
  const converted = convertTo(kinds.RemediationPolicy, { ...check, metadata }, conversion.namespace, {
    ...spec,
    afterLastStep: 'wait',
    backoff: '0s',
    maxAttempts: opted['muster.dev/max-attempts'] ?? UNLIMITED,
    maxInFlight: opted['muster.dev/max-in-flight'] ?? UNLIMITED,
    stormCooldown: opted['muster.dev/storm-cooldown'] ?? spec.stormCooldown,
    atLeastOne: opted['muster.dev/at-least-one'] === 'true',
  });
  adviseOnOptIns(converted.resource, conversion);
  return converted;
}

function adviseOnOptIns({ metadata, spec }: RemediationPolicy, { warn }: Conversion): void {
  for (const key of Object.keys(metadata.annotations)) {
    const meant = misspeltWord(key, Object.keys(OPT_INS)) ?? key;
    if (meant !== key) warn(['metadata', 'annotations', key], `has no effect; did you mean ${meant}?`);
  }
  if (!spec.atLeastOne || spec.maxUnhealthy.endsWith('%')) return;
  const message = 'has no effect unless the budget is a percentage of unhealthy targets; remove it';
  warn(['metadata', 'annotations', 'muster.dev/at-least-one'], message);
}
