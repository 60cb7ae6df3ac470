import { kinds } from '@muster/contracts';
import { DAY, formatDuration, tryParseDuration } from '@muster/contracts/core';
import * as z from 'zod';
import { quote } from '../problems.ts';
import { amount, attemptLimit, endsOf, inFlightLimit, range } from '../schema/amounts.ts';
import { checkedText, line, listOf, orBlank, report } from '../schema/building.ts';
import { fields } from '../schema/fields.ts';
import { LIMITS } from '../schema/limits.ts';
import { narrowSelector } from '../schema/names.ts';
import { nativeKind } from './kind.ts';
import { adviseOnPolicy } from './policy-advice.ts';

/** Node's timers overflow a little after this. */
const LONGEST_STEP_MS = 24 * DAY;
const STEP_KINDS = ['agent', 'webhook', 'ownerCondition', 'template', 'deleteMachine', 'powerCycle'] as const;

const span = orBlank(fields.duration.optional());
const flag = z.boolean().optional();
const selectors = listOf(fields.selector, LIMITS.selectorTerms).optional();

const rule = z.strictObject({
  type: line(LIMITS.conditionType)
    .min(1)
    .describe('Connected, Started, Live, Ready, check/NAME, node/TYPE or machine/TYPE.'),
  status: fields.conditionStatus,
  timeout: fields.duration.describe('How long the condition may have that status.'),
});

export const templateFields = {
  apiVersion: line(512).min(1).describe("The template's API version."),
  kind: line(512).min(1).describe('Its kind, which ends in Template.'),
  name: line(253).min(1).describe('Its name.'),
  namespace: orBlank(fields.namespace.optional()).describe('Its namespace in Kubernetes.'),
};

const step = z
  .strictObject({
    agent: z
      .strictObject({ action: fields.checkName.describe("The action's name in the agent's file.") })
      .optional()
      .describe("Has the workload's agent run an action."),
    webhook: z
      .strictObject({ name: fields.name.describe("A Webhook of the policy's namespace.") })
      .optional()
      .describe('Sends a repair request to a webhook.'),
    ownerCondition: z.strictObject({}).optional().describe('Marks a Cluster API Machine for its owner to replace.'),
    template: z.strictObject(templateFields).optional().describe('Makes a Kubernetes object from a template.'),
    deleteMachine: z
      .strictObject({})
      .optional()
      .describe('Deletes an OpenShift Machine, for its controller to replace.'),
    powerCycle: z.strictObject({}).optional().describe("Has OpenShift's bare-metal provider power-cycle a Machine."),
    timeout: span.describe(
      'How long the target has to recover. The default is 5m. Except in an agent or webhook step, 0s is for ever.',
    ),
  })
  .check((payload) => {
    const given = STEP_KINDS.filter((kind) => payload.value[kind] !== undefined);
    if (given.length === 0)
      report(
        payload,
        [],
        'does nothing; add agent, webhook, template, "ownerCondition: {}", "deleteMachine: {}" or "powerCycle: {}"',
      );
    if (given.length > 1) report(payload, [], `has ${given.join(' and ')}; give each a step of its own`);

    const { agent, webhook, timeout = '' } = payload.value;
    const ms = tryParseDuration(timeout);
    if (ms === undefined || (agent ?? webhook) === undefined) return;
    if (ms === 0) report(payload, ['timeout'], 'is 0s, but an agent or webhook step must end; write one like 5m');
    if (ms <= LONGEST_STEP_MS) return;
    report(payload, ['timeout'], `${quote(timeout)} is too long; write at most ${formatDuration(LONGEST_STEP_MS)}`);
  });

const orderedRange = range.check((payload) => {
  const { least = 0, most = 0 } = endsOf(payload.value) ?? {};
  if (least > most) report(payload, [], `${quote(payload.value)} holds no number; write "[${most}-${least}]"`);
});

const delay = checkedText((text) =>
  text === 'never' || tryParseDuration(text) !== undefined
    ? undefined
    : `${quote(text)} is not a duration; write one like 90s, or "never"`,
).overwrite((text) => fields.duration.safeParse(text).data ?? text);

export const remediationPolicy = nativeKind(kinds.RemediationPolicy, {
  description: 'When and how to repair the workloads of its namespace that it selects.',
  spec: z
    .strictObject({
      selector: narrowSelector.describe('Selects its targets by labels. It may not be empty.'),
      unhealthyConditions: listOf(rule, LIMITS.conditions).optional().describe('Any one makes a target unhealthy.'),
      startupTimeout: span.describe('How long a target may take to start. By default, or with 0s, for ever.'),
      steps: listOf(step, LIMITS.steps)
        .refine((steps) => steps.length > 0, 'is empty; add a step, such as {agent: {action: restart}}')
        .describe('What to do. The next step starts when one fails or times out.'),
      afterLastStep: orBlank(z.enum(['retry', 'wait']).optional()).describe(
        'retry, the default: the repair has failed, and another may follow. wait: it lasts until the target recovers.',
      ),

      maxUnhealthy: orBlank(amount.optional()).describe(
        'A number or percentage. With more targets than this not healthy, nothing is repaired. The default is 40%, with atLeastOne.',
      ),
      minHealthy: orBlank(amount.optional()).describe('In place of maxUnhealthy. A percentage is rounded up.'),
      unhealthyRange: orBlank(orderedRange.optional()).describe(
        'As in "[1-3]": how many must be not healthy for any to be repaired. It wins over the two fields above.',
      ),
      rounding: orBlank(z.enum(['down', 'up']).optional()).describe(
        'How a percentage in maxUnhealthy is rounded. The default is down.',
      ),
      atLeastOne: flag.describe('A percentage in maxUnhealthy allows one, however few the targets.'),
      stormCooldown: span.describe('How long nothing starts after the budget has opened again.'),

      maxInFlight: orBlank(inFlightLimit.optional()).describe(
        'Repairs at one time: a number, a percentage or "unlimited". The default is 1.',
      ),
      oneAtATime: selectors.describe('Of the targets that match any of these, only one is repaired at a time.'),
      exempt: selectors.describe('Targets that match any of these are counted, and never repaired.'),
      cooldown: span.describe('How long no repair starts after one has started or ended.'),

      maxAttempts: orBlank(attemptLimit.optional()).describe(
        'Repairs in a row of a target and its replacements: a number or "unlimited". The default is 3.',
      ),
      backoff: span.describe(
        'The wait before a second attempt, which doubles for each further one. The default is 5s.',
      ),
      stableAfter: span.describe('How long a target must be healthy for its attempts to be forgotten; 10m by default.'),
      healthyDelay: orBlank(delay.optional()).describe(
        'How long a target must be healthy for its repair to end: a duration, or "never".',
      ),

      dryRun: flag.describe('Record what would be repaired, and send nothing.'),
      paused: flag.describe('Start no repair and no step.'),
    })
    .check((payload) => {
      const { maxUnhealthy, minHealthy } = payload.value;
      if (maxUnhealthy === undefined || minHealthy === undefined) return;
      report(payload, ['minHealthy'], 'does not go with maxUnhealthy; keep one');
    }),
  advise: adviseOnPolicy,
});
