import { Workload, type Draft, type Step } from '@muster/contracts';
import { formatTime } from '@muster/contracts/core';
import { controllerOfCheck, normaliseName } from '@muster/domain/model';
import * as z from 'zod';
import type { Conversion, Format } from '../format.ts';
import { KIND_LABEL } from '../native/policy-advice.ts';
import { quote } from '../problems.ts';
import { report } from '../schema/building.ts';
import { fields } from '../schema/fields.ts';
import { checkFields, nativeRules, objectReference, policyOf, rulesOf, timedRule } from './health-check.ts';
import { asLine, epochOf, nativeConditions, type KubeMetadata, type KubeNode } from './nodes.ts';

export const MACHINE_API = 'machine.openshift.io';
const STRATEGY = `${MACHINE_API}/remediation-strategy`;
const BARE_METAL = 'external-baremetal';
/** An empty selector is allowed, and must not take in Cluster API's Machines. */
const OWN_LABELS = { [KIND_LABEL]: 'Machine', 'muster.dev/api': MACHINE_API };

export interface OpenShiftMachine {
  readonly apiVersion: string;
  readonly metadata: KubeMetadata & {
    readonly namespace: string;
    readonly ownerReferences?: readonly { readonly controller?: boolean }[];
  };
  readonly status?: {
    readonly nodeRef?: { readonly name?: string };
    readonly phase?: string;
    readonly errorMessage?: string;
    readonly lastUpdated?: string | null;
  };
}

/** Unlike Cluster API, OpenShift takes a number in quotes, and no percentage above 100. */
const budget = z.union([z.int32(), z.string()]).check((payload) => {
  const { value } = payload;
  if (typeof value === 'number' || /^((100|\d{1,2})%|\d{1,9})$/.test(value)) return;
  report(payload, [], `${quote(value)} is neither a whole number nor a percentage up to 100%; write one like 2 or 40%`);
});

const schema = z.strictObject({
  ...checkFields,
  spec: z.strictObject({
    selector: fields.selector,
    unhealthyConditions: rulesOf(timedRule),
    nodeStartupTimeout: fields.duration.optional(),
    maxUnhealthy: budget.optional(),
    remediationTemplate: objectReference.optional(),
  }),
});
type Check = z.output<typeof schema>;

function budgetOf({ spec: { maxUnhealthy = '100%' } }: Check, { warn }: Conversion): string {
  const given = String(maxUnhealthy);
  const count = Math.max(0, parseInt(given, 10));
  if (count === 0) warn(['spec', 'maxUnhealthy'], 'allows no Machine to fail; raise it, unless that is meant');
  return given.endsWith('%') ? `${count}%` : String(count);
}

function stepsOf({ metadata, spec }: Check, conversion: Conversion): Draft<Step>[] {
  const { namespace = conversion.namespace, annotations } = metadata;
  const template = spec.remediationTemplate;
  const strategy = annotations?.[STRATEGY];
  const warnOfStrategy = (message: string): void => conversion.warn(['metadata', 'annotations', STRATEGY], message);
  if (template) {
    if (strategy !== undefined) warnOfStrategy('has no effect beside remediationTemplate; keep one');
    if ((template.namespace ?? namespace) !== namespace) {
      const message = `has no effect, since the template must be in the check's own, ${namespace}; remove it`;
      conversion.warn(['spec', 'remediationTemplate', 'namespace'], message);
    }
    return [{ template: { ...template, namespace } }];
  }
  // The first step fails only for a Machine that has failed for good.
  if (strategy === BARE_METAL) return [{ powerCycle: {} }, { deleteMachine: {} }];
  if (strategy !== undefined) warnOfStrategy(`is ${quote(strategy)}, so Machines are deleted; write ${BARE_METAL}`);
  return [{ deleteMachine: {} }];
}

export const machineApiCheck: Format<Check> = {
  kind: 'MachineHealthCheck',
  apiVersions: [`${MACHINE_API}/v1beta1`],
  schema,
  convert(check, conversion) {
    const { selector, unhealthyConditions, nodeStartupTimeout = '10m' } = check.spec;
    return policyOf(
      check,
      {
        selector: { ...selector, matchLabels: { ...selector.matchLabels, ...OWN_LABELS } },
        unhealthyConditions: nativeRules('node', unhealthyConditions, ['spec', 'unhealthyConditions'], conversion),
        startupTimeout: nodeStartupTimeout,
        steps: stepsOf(check, conversion).map((step) => ({ ...step, timeout: '0s' })),
        maxUnhealthy: budgetOf(check, conversion),
        paused: controllerOfCheck(check.metadata) === 'nobody',
      },
      conversion,
    );
  },
};

/** `node` is the one that the Machine refers to, or undefined if there is no such Node. */
export function openShiftMachineToWorkload(machine: OpenShiftMachine, node: KubeNode | undefined): Workload {
  const { apiVersion, metadata, status = {} } = machine;
  const { name, namespace, labels, ownerReferences = [] } = metadata;
  const { nodeRef, phase, errorMessage, lastUpdated } = status;
  const isAwaited = !nodeRef?.name;
  const failureMessage = asLine(errorMessage ? `it has failed: ${errorMessage}` : 'it has failed');
  return Workload.create({
    metadata: { name: normaliseName(name), namespace, labels: { ...labels, ...OWN_LABELS } },
    spec: {
      observed: {
        conditions: nativeConditions('node', isAwaited ? [] : node?.status?.conditions),
        attachment: isAwaited ? 'awaited' : node ? 'found' : 'missing',
        awaitedSince: isAwaited && lastUpdated ? formatTime(epochOf(lastUpdated)) : '',
        ...(phase === 'Failed' && { failure: 'MachineHasFailure', failureMessage }),
        // No startup clock runs until its provider has taken it up.
        unjudged: isAwaited && !lastUpdated,
        deleting: Boolean(metadata.deletionTimestamp),
        unowned: !ownerReferences.some(({ controller }) => controller),
      },
    },
    status: { source: { apiVersion, kind: 'Machine', namespace, name } },
  });
}
