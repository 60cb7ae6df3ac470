import type { Draft, RemediationPolicySpec, TemplateStep } from '@muster/contracts';
import { formatDuration, MINUTE, parseDuration, SECOND, tryParseDuration } from '@muster/contracts/core';
import { controllerOfCheck } from '@muster/domain/model';
import * as z from 'zod';
import type { Conversion, Converted, Format } from '../format.ts';
import { KIND_LABEL } from '../native/policy-advice.ts';
import { templateFields } from '../native/remediation-policy.ts';
import { quote, type Path } from '../problems.ts';
import { endsOf, range } from '../schema/amounts.ts';
import { listOf, report } from '../schema/building.ts';
import { CONDITION_STATUSES, fields } from '../schema/fields.ts';
import { labelValue, narrowSelector } from '../schema/names.ts';
import {
  checkFields,
  intOrPercent,
  MOST_RULES,
  nativeRules,
  objectReference,
  policyOf,
  ruleFields,
  rulesOf,
  timedRule,
  type Rule,
} from './health-check.ts';
import { CLUSTER_NAME, VERDICT_CONDITIONS } from './machines.ts';
import type { ForeignObject } from './object.ts';

const SHORTEST_STARTUP_MS = 30 * SECOND;
const DEFAULT_STARTUP = formatDuration(10 * MINUTE);

/** Where v1beta2 has what the versions before it have directly in the spec. */
const MOVED = {
  unhealthyConditions: ['checks', 'unhealthyNodeConditions'],
  unhealthyMachineConditions: ['checks', 'unhealthyMachineConditions'],
  nodeStartupTimeout: ['checks', 'nodeStartupTimeoutSeconds'],
  maxUnhealthy: ['remediation', 'triggerIf', 'unhealthyLessThanOrEqualTo'],
  unhealthyRange: ['remediation', 'triggerIf', 'unhealthyInRange'],
  remediationTemplate: ['remediation', 'templateRef'],
};
type PathOf = (field: keyof typeof MOVED) => Path;

/** A check of any version, by the names of v1beta1. */
interface Check extends ForeignObject {
  readonly spec: {
    readonly clusterName: string;
    readonly selector: z.output<typeof narrowSelector>;
    readonly unhealthyConditions?: readonly Rule[];
    readonly unhealthyMachineConditions?: readonly Rule[];
    readonly nodeStartupTimeout?: string;
    readonly maxUnhealthy?: number | string;
    readonly unhealthyRange?: string;
    readonly remediationTemplate?: Draft<TemplateStep>;
  };
}

/** Skipping a field of another version would leave a check without its rules or its budget. */
const misplaced = (message: string): z.ZodOptional<z.ZodNever> => z.never({ error: message }).optional();
const newerField = (version: string): z.ZodOptional<z.ZodNever> =>
  misplaced(`is a field of ${version} and later; raise apiVersion, or remove it`);

const machineRuleFields = {
  type: ruleFields.type.refine((type) => !VERDICT_CONDITIONS.has(type), {
    error: ({ input }) => `${quote(String(input))} depends on this check's own verdict; name another condition`,
  }),
  status: ruleFields.status.pipe(z.enum(CONDITION_STATUSES)),
};

const checkStartup =
  (mayBeOff: boolean) =>
  (payload: z.core.ParsePayload<string>): void => {
    const ms = tryParseDuration(payload.value) ?? Infinity;
    if (ms >= SHORTEST_STARTUP_MS || (ms === 0 && mayBeOff)) return;
    const cure = `give a Node at least ${formatDuration(SHORTEST_STARTUP_MS)}${mayBeOff ? ', or write 0 for no limit' : ''}`;
    report(payload, [], `is ${formatDuration(ms)}, which is too short; ${cure}`);
  };

const commonFields = { clusterName: labelValue.min(1), selector: narrowSelector };

function checkClusterName(payload: z.core.ParsePayload<Pick<Check['spec'], 'clusterName' | 'selector'>>): void {
  const { clusterName, selector } = payload.value;
  const selected = selector.matchLabels?.[CLUSTER_NAME] ?? clusterName;
  if (selected === clusterName) return;
  const message = `is ${quote(selected)}, but clusterName is ${quote(clusterName)}; make them equal`;
  report(payload, ['selector', 'matchLabels', CLUSTER_NAME], message);
}

const v1beta1Fields = {
  ...commonFields,
  unhealthyConditions: listOf(timedRule, MOST_RULES).optional(),
  unhealthyMachineConditions: rulesOf(timedRule.extend(machineRuleFields)).optional(),
  nodeStartupTimeout: fields.duration.check(checkStartup(true)).optional(),
  maxUnhealthy: intOrPercent.optional(),
  unhealthyRange: range.optional(),
  remediationTemplate: objectReference.optional(),
  checks: newerField('v1beta2'),
  remediation: newerField('v1beta2'),
};

const v1alpha4Fields = {
  ...v1beta1Fields,
  unhealthyConditions: rulesOf(timedRule),
  unhealthyMachineConditions: newerField('v1beta1'),
};

const v1alpha3Fields = {
  ...v1alpha4Fields,
  nodeStartupTimeout: fields.duration.check(checkStartup(false)).optional(),
  unhealthyRange: newerField('v1alpha4'),
};

const seconds = z
  .int32()
  .min(0)
  .transform((count) => formatDuration(count * SECOND));

const countedRule = (shape: typeof ruleFields | typeof machineRuleFields): z.ZodType<Rule> =>
  z
    .strictObject({ ...shape, timeoutSeconds: seconds })
    .transform(({ type, status, timeoutSeconds }) => ({ type, status, timeout: timeoutSeconds }));

const movedFields = Object.fromEntries(
  Object.entries({ ...MOVED, unhealthyNodeConditions: MOVED.unhealthyConditions }).map(([field, path]) => [
    field,
    misplaced(`is not a field of v1beta2; write it as spec.${path.join('.')}`),
  ]),
);

const v1beta2Spec = z
  .strictObject({
    ...commonFields,
    checks: z
      .strictObject({
        unhealthyNodeConditions: rulesOf(countedRule(ruleFields)).optional(),
        unhealthyMachineConditions: rulesOf(countedRule(machineRuleFields)).optional(),
        nodeStartupTimeoutSeconds: seconds.check(checkStartup(true)).optional(),
      })
      .optional(),
    remediation: z
      .strictObject({
        triggerIf: z
          .strictObject({ unhealthyLessThanOrEqualTo: intOrPercent.optional(), unhealthyInRange: range.optional() })
          .optional(),
        templateRef: z.strictObject(templateFields).omit({ namespace: true }).optional(),
      })
      .optional(),
    ...movedFields,
  })
  .check(checkClusterName)
  .transform(({ clusterName, selector, checks, remediation }) => ({
    clusterName,
    selector,
    unhealthyConditions: checks?.unhealthyNodeConditions,
    unhealthyMachineConditions: checks?.unhealthyMachineConditions,
    nodeStartupTimeout: checks?.nodeStartupTimeoutSeconds,
    maxUnhealthy: remediation?.triggerIf?.unhealthyLessThanOrEqualTo,
    unhealthyRange: remediation?.triggerIf?.unhealthyInRange,
    remediationTemplate: remediation?.templateRef,
  }));

/** Cluster API admits budgets that a policy may not have. Each becomes one that repairs exactly as much. */
function budgetOf({ spec }: Check, pathOf: PathOf, { warn }: Conversion): Draft<RemediationPolicySpec> {
  const { unhealthyRange, maxUnhealthy = '100%' } = spec;
  if (unhealthyRange !== undefined) {
    const { least = 0, most = 0 } = endsOf(unhealthyRange) ?? {};
    if (least <= most) return { unhealthyRange };
    warn(pathOf('unhealthyRange'), `holds no number, so nothing is ever repaired; write "[${most}-${least}]"`);
    return { unhealthyRange: '[0-0]' };
  }
  const count = parseInt(String(maxUnhealthy), 10);
  if (count <= 0) warn(pathOf('maxUnhealthy'), 'allows no Machine to fail; raise it, unless that is meant');
  if (count < 0) return { maxUnhealthy: '0' };
  return { maxUnhealthy: typeof maxUnhealthy === 'number' ? String(count) : `${Math.min(count, 100)}%` };
}

/** Cluster API stores timeouts in whole seconds, whichever version they were written in. */
function inWholeSeconds(duration: string, path: Path, { warn }: Conversion): string {
  const whole = formatDuration(Math.floor(parseDuration(duration) / SECOND) * SECOND);
  if (whole !== duration) warn(path, `counts as ${whole}, as in Cluster API; write whole seconds`);
  return whole;
}

function convert(check: Check, pathOf: PathOf, conversion: Conversion): Converted {
  const { apiVersion, metadata, spec } = check;
  const { namespace = conversion.namespace } = metadata;
  const { clusterName, selector, nodeStartupTimeout = DEFAULT_STARTUP, remediationTemplate: template } = spec;

  if ((template?.namespace ?? namespace) !== namespace) {
    const complain = apiVersion.endsWith('/v1alpha3') ? conversion.warn : conversion.refuse;
    const message = `differs from the check's own, ${namespace}, where the template must be; remove it`;
    complain([...pathOf('remediationTemplate'), 'namespace'], message);
  }
  const rulesAt = (family: 'node' | 'machine', field: 'unhealthyConditions' | 'unhealthyMachineConditions'): Rule[] => {
    const rules = (spec[field] ?? []).map((rule, index) => ({
      ...rule,
      timeout: inWholeSeconds(rule.timeout, [...pathOf(field), index, 'timeout'], conversion),
    }));
    return nativeRules(family, rules, pathOf(field), conversion);
  };
  const inCluster = { [CLUSTER_NAME]: clusterName };
  return policyOf(
    { ...check, metadata: { ...metadata, labels: { ...metadata.labels, ...inCluster } } },
    {
      selector: { ...selector, matchLabels: { ...selector.matchLabels, ...inCluster, [KIND_LABEL]: 'Machine' } },
      unhealthyConditions: [
        ...rulesAt('machine', 'unhealthyMachineConditions'),
        ...rulesAt('node', 'unhealthyConditions'),
      ],
      startupTimeout: inWholeSeconds(nodeStartupTimeout, pathOf('nodeStartupTimeout'), conversion),
      steps: [{ ...(template ? { template: { ...template, namespace } } : { ownerCondition: {} }), timeout: '0s' }],
      ...budgetOf(check, pathOf, conversion),
      paused: controllerOfCheck(metadata) === 'nobody',
    },
    conversion,
  );
}

const format = (version: string, spec: z.ZodType<Check['spec']>, pathOf: PathOf): Format<Check> => ({
  kind: 'MachineHealthCheck',
  apiVersions: [`cluster.x-k8s.io/${version}`],
  schema: z.strictObject({ ...checkFields, spec }),
  convert: (check, conversion) => convert(check, pathOf, conversion),
});

const inSpec: PathOf = (field) => ['spec', field];

export const clusterApi: readonly Format[] = [
  format('v1beta2', v1beta2Spec, (field) => ['spec', ...MOVED[field]]),
  format('v1beta1', z.strictObject(v1beta1Fields).check(checkClusterName), inSpec),
  format('v1alpha4', z.strictObject(v1alpha4Fields).check(checkClusterName), inSpec),
  format('v1alpha3', z.strictObject(v1alpha3Fields).check(checkClusterName), inSpec),
];
