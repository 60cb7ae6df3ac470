import type { HealthEvent, Workload } from '@muster/contracts';
import type { Placement } from '@muster/meshes';
import { describeNoMesh, findCondition, formatMeshRef, howToJoin, isRoutableState, type Cause } from '@muster/model';

export interface TrafficFacts {
  readonly workload: Workload;
  readonly event: HealthEvent;
  readonly placement: Placement;
  /** How many instances of its service are routable. */
  readonly routable: number;
}

export interface TrafficExplanation {
  readonly receives: boolean;
  readonly summary: string;
  /** Everything that stands in the way, not only what decides the state. */
  readonly causes: readonly Cause[];
}

export function explainTraffic(facts: TrafficFacts): TrafficExplanation {
  const { workload, event, placement, routable } = facts;
  const { service, weight } = workload.spec;
  const placed = [
    ...(service === '' ? [cause('NoService', 'it belongs to no service', 'set spec.service')] : []),
    ...(weight === 0 ? [cause('NoWeight', 'its weight is 0', 'raise spec.weight')] : []),
    ...explainPlacement(event.namespace, placement),
  ];
  const causes = [...(isRoutableState(event.state) ? [] : explainState(facts)), ...placed];
  const share = `gets traffic for the service ${service} in the mesh ${placement.mesh && formatMeshRef(placement.mesh)}`;
  if (causes.length === 0) return { receives: true, summary: share, causes };

  const failsOpen = event.state === 'unknown' && event.failOpen && isRoutableState(event.lastReportedState);
  if (failsOpen && routable === 0 && placed.length === 0) {
    return { receives: true, summary: `${share}, but only because no instance is routable`, causes };
  }
  return { receives: false, summary: 'gets no traffic', causes };
}

const cause = (reason: string, message: string, cure: string): Cause => ({ reason, message, cure });

/** Empty if the namespace is in a mesh. */
export function explainPlacement(namespace: string, { mesh, claims }: Placement): Cause[] {
  if (mesh) return [];
  const [claim] = claims;
  const message = describeNoMesh(namespace) + (claim ? `: ${claim.message}` : '');
  if (claim?.reason === 'NamespaceNotExists') return [cause('NoMesh', message, 'move them to another namespace')];
  const cure =
    claim?.origin === 'member'
      ? `create that mesh, or run "muster mesh leave ${namespace}" and join another`
      : howToJoin(namespace);
  return [cause('NoMesh', message, cure)];
}

const namespaceFlag = (namespace: string): string => (namespace === 'default' ? '' : ` -n ${namespace}`);

export function maintenanceCause({ namespace, reason }: HealthEvent): Cause {
  const maintenance = /^maintenance ([^:]+)/.exec(reason)?.[1] ?? '';
  const cure = `wait for its end, or run "muster maintenance end ${maintenance}${namespaceFlag(namespace)}"`;
  return cause('Maintenance', `it is under ${reason}`, cure);
}

function explainState({ workload, event }: TrafficFacts): Cause[] {
  const { namespace, workload: name, state, reason, conditions } = event;
  const causes = state === 'maintenance' ? [maintenanceCause(event)] : [];

  const connected = findCondition(conditions, 'Connected');
  if (connected && findCondition(conditions, 'Ready')?.status === 'Unknown') {
    const cure =
      event.agent === ''
        ? `add {workload: ${name}} to the file of an agent in the namespace ${namespace}`
        : `start the agent ${event.agent}, or see from its log why it does not reach NATS`;
    return [...causes, cause(connected.reason, connected.message, cure)];
  }

  const tagging = [...workload.spec.checks, ...workload.status.agentChecks].filter(({ setsTag }) => setsTag !== '');
  for (const { type, status, message, added } of conditions) {
    const check = /^check\/(.+)/.exec(type)?.[1];
    if (check === undefined || status === 'True' || tagging.some((each) => each.name === check)) continue;
    if (!added && workload.spec.reporting === 'advisory') continue;
    const cure = added
      ? `have ${added.writer} set it to passing, or remove it`
      : `make it pass; "muster check run ${name}${namespaceFlag(namespace)}" runs it now`;
    causes.push(
      status === 'False'
        ? cause('CheckFailing', `its check ${check} fails${message === '' ? '' : `: ${message}`}`, cure)
        : cause('CheckPending', `its check ${check} has no verdict yet`, cure),
    );
  }
  return causes.length > 0 ? causes : [cause('NotJudged', reason, 'check that health-aggregation is running')];
}
