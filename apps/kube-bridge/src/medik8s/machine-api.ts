import type { TemplateStep } from '@muster/contracts';
import { messageOf } from '@muster/contracts/core';
import { MACHINE_API } from '@muster/domain/manifests';
import {
  conditionIn,
  customType,
  keyOf,
  nameIn,
  ownerReferenceTo,
  unlessMissing,
  type KubeApi,
  type KubeObject,
  type OwnerReference,
  type ResourceType,
} from '@muster/platform/kube';
import { MACHINE, type Node } from '../nodes/types.ts';
import type { Disablement } from './types.ts';

const NAMESPACE = 'openshift-machine-api';
/** The condition of a spot instance that its cloud is about to take back. */
const TERMINATING = 'Terminating';

export interface MachineCheck extends KubeObject {
  readonly spec?: { readonly unhealthyConditions?: readonly { readonly type: string }[] };
}

export const MACHINES = { group: MACHINE_API, apiVersion: `${MACHINE_API}/v1beta1`, plural: 'machines' };

export const MACHINE_CHECKS: ResourceType<MachineCheck> = {
  ...customType('MachineHealthCheck', MACHINE_API, 'v1beta1'),
  slim: ({ apiVersion, kind, metadata, spec }) => ({ apiVersion, kind, metadata, spec }),
};

/** OpenShift installs this one by itself. */
const isTerminationHandler = ({ spec }: MachineCheck): boolean =>
  spec?.unhealthyConditions?.length === 1 && spec.unhealthyConditions[0]?.type === TERMINATING;

/** Like the operator, this does not ask which Machines it selects: a check that the operator had disabled stays so. */
export function conflictWith(checks: readonly MachineCheck[]): Disablement | undefined {
  const [rival] = checks
    .filter((check) => !isTerminationHandler(check))
    .map(({ metadata }) => keyOf(metadata))
    .sort();
  if (rival === undefined) return undefined;
  const message = `the MachineHealthCheck ${rival} may repair the same Nodes; delete it, or the NodeHealthCheck`;
  return { reason: 'ConflictingMachineHealthCheckDetected', message };
}

/** Why a NodeHealthCheck leaves the Node to OpenShift's MachineHealthChecks. */
export function machineCheckBlockingReason(node: Node, checks: readonly MachineCheck[]): string | undefined {
  const [handler] = checks;
  const isHandled = handler !== undefined && conditionIn(node.status?.conditions, TERMINATING) !== undefined;
  return (
    conflictWith(checks)?.message ??
    (isHandled ? `it is terminating, which the MachineHealthCheck ${keyOf(handler.metadata)} sees to` : undefined)
  );
}

/** Metal3 finds the host by the Machine that owns the request, and an owner must be in the same namespace. */
export function misplacedTemplateIn(templates: readonly TemplateStep[]): Disablement | undefined {
  const found = templates.find(
    ({ kind, namespace }) => kind === 'Metal3RemediationTemplate' && namespace !== NAMESPACE,
  );
  const cure = `move it to ${NAMESPACE}, where the Machines are`;
  return (
    found && { reason: 'RemediationTemplateInvalid', message: `the ${found.kind} ${keyOf(found)} cannot work; ${cure}` }
  );
}

/** The Node's Machine, if it can own a request in that namespace, or why the request must wait. */
export async function owningMachineOf(
  api: KubeApi,
  { metadata }: Node,
  namespace: string | undefined,
): Promise<OwnerReference[] | string> {
  const key = metadata.annotations?.[MACHINE];
  if (!key) return [];
  try {
    const machine = await api.get(MACHINES, nameIn(key));
    if (machine) return machine.metadata.namespace === namespace ? [ownerReferenceTo(machine)] : [];
    const hasMachineApi = await api.read(`/apis/${MACHINES.apiVersion}`).catch(unlessMissing);
    return hasMachineApi ? `its Machine ${key} is missing; correct or remove the Node's annotation ${MACHINE}` : [];
  } catch (error) {
    return `its Machine ${key} cannot be read (${messageOf(error)})`;
  }
}
