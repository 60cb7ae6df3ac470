import type { HealthEvent, Workload } from '@muster/contracts';
import { MANIFEST_MANAGER } from '@muster/contracts/core';
import type { Placement } from '@muster/domain/mesh';
import {
  checksOf,
  describeNoMesh,
  bridgeLossIn,
  findCondition,
  FLAP_HOLD,
  formatMeshRef,
  HOST_UNREACHABLE,
  howToJoin,
  isRoutableState,
  OUTLIVED,
  TOO_FEW_LOCATIONS,
  type Cause,
} from '@muster/domain/model';
import type { Explanation } from '@muster/sdk/client/types';

export interface TrafficFacts {
  readonly workload: Workload;
  readonly event: HealthEvent;
  readonly placement: Placement;
  /** How many instances of its service get traffic by being routable. */
  readonly routable: number;
}

/** The causes are everything that stands in the way, not only what decides the state. */
export function explainTraffic(facts: TrafficFacts): Explanation['traffic'] {
  const { workload, event, placement, routable } = facts;
  const { service, address, ports } = workload.spec;
  const toRaise =
    event.ownWeight === undefined
      ? 'raise spec.weight'
      : `run "muster weight ${event.workload} --reset${namespaceFlag(event.namespace)}"`;
  const placed = [
    ...(service === '' ? [cause('NoService', 'it belongs to no service', 'set spec.service')] : []),
    ...(service === '' ? [] : explainAddress(address)),
    ...((event.ownWeight === undefined ? workload.spec : event).weight === 0
      ? [cause('NoWeight', 'its weight is 0', toRaise)]
      : []),
    ...explainPlacement(event.namespace, placement),
  ];
  const causes = [...(isRoutableState(event.state) ? [] : explainState(facts)), ...placed];
  const share = `gets traffic for the service ${service} in the mesh ${placement.mesh && formatMeshRef(placement.mesh)}`;
  if (causes.length === 0) {
    const unrouted = explainPorts(Object.keys(ports));
    const summary = unrouted.length === 0 ? share : `${share}, but not by the router's HTTP port`;
    return { receives: true, summary, causes: unrouted };
  }

  const failsOpen = event.state === 'unknown' && event.failOpen && isRoutableState(event.lastReportedState);
  if (failsOpen && routable === 0 && placed.length === 0) {
    return { receives: true, summary: `${share}, but only because no instance is routable`, causes };
  }
  const isOutlived = routable === 0 && findCondition(event.conditions, OUTLIVED) !== undefined;
  const why = isOutlived ? ', even by failing open, since its service went on without it' : '';
  return { receives: false, summary: `gets no traffic${why}`, causes };
}

const cause = (reason: string, message: string, cure: string): Cause => ({ reason, message, cure });

function explainAddress(address: string): Cause[] {
  if (address !== '' && !address.startsWith('unix:')) return [];
  const message = address === '' ? 'it has no address' : 'its address is a Unix socket';
  return [cause('NoAddress', message, 'set spec.address to an IP address or a host name')];
}

/** DNS needs no port, and a TCP route may name its own. */
function explainPorts(names: readonly string[]): Cause[] {
  if (names.length === 1 || names.includes('http')) return [];
  const message = names.length === 0 ? 'it has no port' : `none of its ports (${names.join(', ')}) is named http`;
  return [cause('NoPort', message, 'give it a port named http in spec.ports, if it serves HTTP')];
}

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

export function maintenanceCause({ namespace, reason, consul }: HealthEvent): Cause {
  if (reason === consul?.maintenance)
    return cause(
      'Maintenance',
      `its application has put it in maintenance: ${reason}`,
      'run "consul maint -disable" on its host',
    );
  const maintenance = /^maintenance ([^:]+)/.exec(reason)?.[1] ?? '';
  const cure = `wait for its end, or run "muster maintenance end ${maintenance}${namespaceFlag(namespace)}"`;
  return cause('Maintenance', `it is under ${reason}`, cure);
}

/** `manager` is whoever added the check, if no agent runs it. */
function cureOfCheck(
  { namespace, workload, probing }: HealthEvent,
  check: string,
  manager: string | undefined,
): string {
  const command = (verb: string, more = ''): string =>
    `"muster check ${verb} ${workload} ${check}${namespaceFlag(namespace)}${more}"`;
  if (manager === undefined) return probing ? 'make it pass' : `make it pass; ${command('run')} runs it now`;
  if (manager === MANIFEST_MANAGER) return `run ${command('pass')} or ${command('remove')}`;
  if (manager.startsWith('kube/')) return `make it pass in Kubernetes, from where the bridge ${manager} reports it`;
  return `wait until ${manager}, which added it, sets it to passing, or run ${command('remove', ' --take-over')}`;
}

function explainState({ workload, event }: TrafficFacts): Cause[] {
  const { namespace, workload: name, state, reason, conditions } = event;
  const causes = state === 'maintenance' ? [maintenanceCause(event)] : [];

  const bridgeLoss = bridgeLossIn(conditions);
  if (bridgeLoss) return [...causes, cause(bridgeLoss.reason, bridgeLoss.message, 'start that bridge')];

  const connected = findCondition(conditions, 'Connected');
  if (connected?.reason === TOO_FEW_LOCATIONS) {
    const cure = 'start "muster serve prober --location NAME" there, or change spec.probeFrom';
    return [...causes, cause(connected.reason, connected.message, cure)];
  }
  const hold = findCondition(conditions, FLAP_HOLD);
  if (hold) causes.push(cause(FLAP_HOLD, hold.message, 'find out why it flaps, or remove spec.flapHold'));
  if (connected?.reason === HOST_UNREACHABLE) {
    const cure = "check the host's power and network; it is back as soon as its agent reports";
    return [...causes, cause(connected.reason, connected.message, cure)];
  }
  if (connected && findCondition(conditions, 'Ready')?.status === 'Unknown') {
    const cure =
      event.agent === ''
        ? `add {workload: ${name}} to the file of an agent in the namespace ${namespace}`
        : `start the agent ${event.agent}, or see from its log why it does not reach NATS`;
    const ifGone = `; if the host is gone for good, run "muster delete agent ${event.agent}${namespaceFlag(namespace)}"`;
    const isLost = event.agent !== '' && connected.status === 'False';
    return [...causes, cause(connected.reason, connected.message, isLost ? cure + ifGone : cure)];
  }

  const harmless = checksOf(workload).filter(({ role, setsTag }) => role === 'advisory' || setsTag !== '');
  for (const { type, status, message, added } of conditions) {
    const check = /^check\/(.+)/.exec(type)?.[1];
    if (check === undefined || status === 'True' || harmless.some((each) => each.name === check)) continue;
    if ((added ? added.role : workload.spec.reporting) === 'advisory') continue;
    const cure = cureOfCheck(event, check, added?.manager);
    causes.push(
      status === 'False'
        ? cause('CheckFailing', `its check ${check} fails${message === '' ? '' : `: ${message}`}`, cure)
        : cause('CheckPending', `its check ${check} has no verdict yet`, cure),
    );
  }
  if (causes.length === 0 && event.observed)
    return [cause('Observed', reason, 'see to it in its cluster, from where a bridge reports it')];
  return causes.length > 0 ? causes : [cause('NotJudged', reason, 'check that health-aggregation is running')];
}
