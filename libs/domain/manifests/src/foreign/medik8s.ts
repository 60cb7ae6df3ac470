import type { Draft, RemediationPolicySpec, Step } from '@muster/contracts';
import { MINUTE, tryParseDuration } from '@muster/contracts/core';
import * as z from 'zod';
import type { Conversion, Format } from '../format.ts';
import { KIND_LABEL } from '../native/policy-advice.ts';
import { quote } from '../problems.ts';
import { amount } from '../schema/amounts.ts';
import { listOf, report } from '../schema/building.ts';
import { fields } from '../schema/fields.ts';
import { LIMITS } from '../schema/limits.ts';
import { EMPTY_SELECTOR, isEmptySelector } from '../schema/names.ts';
import { durationWithin } from '../schema/times.ts';
import { checkFields, intOrPercent, nativeRules, objectReference, policyOf, ruleFields } from './health-check.ts';

const DEFAULT_RULES = ['False', 'Unknown'].map((status) => ({ type: 'Ready', status, duration: '5m' }));
/** Up to v0.9 the operator filled this in, so manifests of that time may have no budget. */
const OLD_MIN_HEALTHY = '51%';
const MACHINE_DELETION = 'MachineDeletionRemediationTemplate';
const CONTROL_PLANE_LABELS = ['node-role.kubernetes.io/control-plane', 'node-role.kubernetes.io/master'];
const EXCLUDE_LABEL = 'remediation.medik8s.io/exclude-from-remediation';

const budget = intOrPercent.pipe(amount);

const escalation = z.strictObject({
  remediationTemplate: objectReference,
  order: z.int(),
  timeout: durationWithin(MINUTE, Infinity),
});

const escalations = listOf(escalation, LIMITS.steps).check((payload) => {
  const orders = payload.value.map(({ order }) => order);
  for (const [index, order] of orders.entries()) {
    if (orders.indexOf(order) === index) continue;
    report(payload, [index, 'order'], `${order} is the order of an earlier step; give each its own`);
  }
});

const isNegative = (text: string): boolean => text.startsWith('-') && (tryParseDuration(text.slice(1)) ?? 0) > 0;

const spec = z
  .strictObject({
    selector: fields.selector.optional(),
    unhealthyConditions: listOf(
      z.strictObject({ ...ruleFields, duration: fields.duration }),
      LIMITS.conditions,
    ).default(DEFAULT_RULES),
    minHealthy: budget.optional(),
    maxUnhealthy: budget.optional(),
    remediationTemplate: objectReference.optional(),
    escalatingRemediations: escalations.default([]),
    pauseRequests: listOf(z.string(), LIMITS.names).default([]),
    healthyDelay: z
      .string()
      .transform((text) => (isNegative(text) ? null : text))
      .pipe(fields.duration.nullable())
      .transform((delay) => delay ?? 'never')
      .optional(),
    stormCooldownDuration: fields.duration.optional(),
  })
  .check((payload) => {
    const { minHealthy, maxUnhealthy, remediationTemplate: single, escalatingRemediations: steps } = payload.value;
    if (minHealthy !== undefined && maxUnhealthy !== undefined) {
      report(payload, ['maxUnhealthy'], 'does not go with minHealthy; keep one');
    }
    if (single === undefined && steps.length === 0) {
      report(payload, ['remediationTemplate'], 'is missing; add it, or escalatingRemediations');
    }
    if (single !== undefined && steps.length > 0) {
      report(payload, ['escalatingRemediations'], 'does not go with remediationTemplate; keep one');
    }
    const templates = [single, ...steps.map((step) => step.remediationTemplate)];
    if (maxUnhealthy !== undefined && templates.some((template) => template?.kind === MACHINE_DELETION)) {
      report(payload, ['maxUnhealthy'], `does not go with a ${MACHINE_DELETION}, which removes Nodes; use minHealthy`);
    }
  });

const document = z.strictObject({ ...checkFields, spec }).check((payload) => {
  const { metadata, spec } = payload.value;
  // An object with a uid is past admission, which is where the operator refuses this.
  if (spec.selector !== undefined && isEmptySelector(spec.selector) && metadata.uid === undefined) {
    report(payload, ['spec', 'selector'], EMPTY_SELECTOR);
  }
});

type Check = z.output<typeof document>;

function stepsOf({ spec }: Check, { warn }: Conversion): Draft<Step>[] {
  const { remediationTemplate: template, escalatingRemediations: steps } = spec;
  if (template) return [{ template, timeout: '0s' }];
  const kinds = steps.map((step) => step.remediationTemplate.kind);
  for (const [index, kind] of kinds.entries()) {
    if (kinds.indexOf(kind) === index) continue;
    const cure = 'see that each such template has the annotation remediation.medik8s.io/multiple-templates-support';
    const path = ['spec', 'escalatingRemediations', index, 'remediationTemplate', 'kind'];
    warn(path, `${quote(kind)} is also the kind of an earlier step; ${cure}`);
  }
  return steps
    .toSorted((a, b) => a.order - b.order)
    .map(({ remediationTemplate, timeout }) => ({ template: remediationTemplate, timeout }));
}

function budgetOf({ spec }: Check, { warn }: Conversion): Draft<RemediationPolicySpec> {
  const { minHealthy, maxUnhealthy } = spec;
  if (maxUnhealthy !== undefined) return { maxUnhealthy, rounding: 'up' };
  if (minHealthy !== undefined) return { minHealthy };
  warn(
    ['spec', 'minHealthy'],
    `is missing, so it is ${OLD_MIN_HEALTHY}, as in older releases; add it, or maxUnhealthy`,
  );
  return { minHealthy: OLD_MIN_HEALTHY };
}

export const nodeHealthCheck: Format<Check> = {
  kind: 'NodeHealthCheck',
  apiVersions: ['remediation.medik8s.io/v1alpha1'],
  schema: document,
  convert(check, conversion) {
    const { selector = {}, unhealthyConditions, pauseRequests, healthyDelay, stormCooldownDuration } = check.spec;
    const { namespace, warn } = conversion;
    if (isEmptySelector(selector)) warn(['spec', 'selector'], 'is not set, so every Node is a target; add one');
    const rulesPath = ['spec', 'unhealthyConditions'];
    if (unhealthyConditions.length === 0) warn(rulesPath, 'is empty, so nothing is ever repaired; add a rule');
    if (check.metadata.namespace !== undefined) {
      warn(['metadata', 'namespace'], 'has no effect, as a NodeHealthCheck is in no namespace; remove it');
    }

    const rules = unhealthyConditions.map(({ type, status, duration }) => ({ type, status, timeout: duration }));
    const spec: Draft<RemediationPolicySpec> = {
      selector: { ...selector, matchLabels: { ...selector.matchLabels, [KIND_LABEL]: 'Node' } },
      unhealthyConditions: nativeRules('node', rules, rulesPath, conversion),
      startupTimeout: '0s',
      steps: stepsOf(check, conversion),
      ...budgetOf(check, conversion),
      stormCooldown: stormCooldownDuration,
      oneAtATime: CONTROL_PLANE_LABELS.map((key) => ({ matchExpressions: [{ key, operator: 'Exists' }] })),
      exempt: [{ matchLabels: { [EXCLUDE_LABEL]: 'true' } }],
      healthyDelay,
      paused: pauseRequests.length > 0,
    };
    const { kind, resource } = policyOf({ ...check, metadata: { ...check.metadata, namespace: '' } }, spec, conversion);
    return { kind, resource: { ...resource, metadata: { ...resource.metadata, namespace } } };
  },
};
