import { healthEvents, healthSubject, kinds, type HealthEvent, type NameClash, type Workload } from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import { podFactsOf } from '@muster/domain/model';
import { routeTraffic } from '@muster/domain/traffic';
import type { Term } from '@muster/platform/election';
import { Emitter, type SecondaryIndex } from '@muster/platform/runtime';
import type { Store, Table } from '@muster/platform/store';
import { serviceKey } from '@muster/views/traffic';
import { agentPodOf, type AgentPod } from './agent-mode/agent-pod.ts';
import { agentCheckOf, type AgentCheck } from './agents/agent-check.ts';
import { listingOf, type Listing } from './catalog/listing.ts';
import { describeClash, type ServiceNames } from './service-names.ts';
import type { BridgeSettings } from './settings.ts';
import { serviceNameOf, type Subject } from './verdict.ts';

/** What the bridge reads from the store. Standbys keep it current too. */
export interface View {
  readonly workloads: Table<Workload>;
  readonly events: Table<HealthEvent>;
  /** By service: the mesh's instances that get traffic, and those that would if none did. */
  readonly routable: SecondaryIndex<HealthEvent>;
  readonly fallbacks: SecondaryIndex<HealthEvent>;
}

const serviceOf = ({ namespace, service }: HealthEvent): string => serviceKey(namespace, service);

export function openView(store: Store, mesh: string): View {
  const events = store.table(healthEvents);
  const chosenWhen = (failingOpen: boolean): SecondaryIndex<HealthEvent> =>
    events.index((event) => {
      const { chosen, isFailingOpen } = routeTraffic([event], { mesh });
      return isFailingOpen === failingOpen ? chosen.map(serviceOf) : [];
    });
  return { workloads: store.table(kinds.Workload), events, routable: chosenWhen(false), fallbacks: chosenWhen(true) };
}

/** What one workload should be in Consul. It takes one of the three paths. */
export interface Export {
  readonly uid: string;
  readonly listing?: Listing;
  /** Of a listed pod: the host whose agent may still have it from agent mode. */
  readonly hostIp?: string;
  /** A managed pod in agent mode. */
  readonly agentPod?: AgentPod;
  /** All that is kept for a legacy pod, whose own sidecar registers and removes its service and proxy. */
  readonly legacyCheck?: AgentCheck;
  /** Set if its name is another namespace's. It then takes no path, but for a legacy pod, whose check fails. */
  readonly clash?: NameClash;
}

type ExportChange = Readonly<{ key: string; previous: Export | undefined; current: Export | undefined }>;

/**
 * What the store says of a workload that is in Consul and should not be, or not there. `unevaluated`: its health is on
 * the way. `unknown`: the store has no word of its end, so the store may be the one that is wrong.
 */
type RecordState = 'ended' | 'unevaluated' | 'unknown';

/** What each of the mesh's workloads should be in Consul, by the workload's key. */
export class Exports {
  /** Fires whenever the store says something new of a workload, even if its export stays the same. */
  readonly changes = new Emitter<ExportChange>();
  readonly #all = new Map<string, Export>();

  constructor(
    { scope, metrics }: Term,
    private readonly view: View,
    private readonly settings: BridgeSettings,
    private readonly names: ServiceNames,
  ) {
    names.changes.on(scope, (key) => this.#review(key));
    const review = ({ namespace, workload }: HealthEvent): void =>
      this.#review(kinds.Workload.key(namespace, workload));
    view.workloads.changes.on(scope, ({ key }) => this.#review(key));
    view.events.changes.on(scope, ({ previous, current }) => {
      const event = current ?? previous;
      if (!event) return;
      review(event);
      const mayTip = view.routable.keys(serviceOf(event)).size <= 1 && (previous?.routable === true || event.routable);
      if (mayTip) view.fallbacks.values(serviceOf(event)).forEach(review);
    });
    for (const key of view.workloads.keys()) this.#review(key);
    metrics.gauge(scope, 'consul_workloads', 'Workloads that belong in Consul', () => this.#all.size);
  }

  get size(): number {
    return this.#all.size;
  }

  get(key: string): Export | undefined {
    return this.#all.get(key);
  }

  /** Gives the listener all that there is, then each change. */
  follow(term: Term, listener: (change: ExportChange) => void): void {
    for (const [key, current] of this.#all) listener({ key, previous: undefined, current });
    this.changes.on(term.scope, listener);
  }

  /** `uid` is that of the workload that the instance was made from. */
  recordStateOf(key: string, uid: string | undefined): RecordState {
    const workload = this.view.workloads.get(key);
    if (!workload) return this.view.workloads.sequenceOf(key) > 0 ? 'ended' : 'unknown';
    const event = this.#subjectOf(workload)?.event;
    if (!event) return 'unevaluated';
    // A store that was lost gets its workloads back before its meshes, and they have new uids.
    return event.mesh === this.settings.mesh || event.uid === uid ? 'ended' : 'unknown';
  }

  #review(key: string): void {
    const workload = this.view.workloads.get(key);
    const subject = workload && this.#subjectOf(workload);
    const wanted = subject?.event.mesh === this.settings.mesh ? exportOf(subject, this.settings) : undefined;
    const claim = subject && wanted && { service: serviceNameOf(subject), namespace: subject.event.namespace };
    const clash = this.names.claim(key, claim);
    const next = wanted && clash ? refused(wanted, clash) : wanted;
    const previous = this.#all.get(key);
    const current = isSame(next, previous) ? previous : next;
    if (current) this.#all.set(key, current);
    else this.#all.delete(key);
    this.changes.emit({ key, previous, current });
  }

  /** Undefined until its health has been evaluated. */
  #subjectOf(workload: Workload): Subject | undefined {
    const { events, routable, fallbacks } = this.view;
    const { namespace, name, uid } = workload.metadata;
    const eventKey = healthSubject(namespace, workload.spec.service, name);
    const event = events.get(eventKey);
    if (event?.uid !== uid) return undefined;
    const pod = podFactsOf(workload);
    // A pod's readiness follows its workload by a moment, in which an instance that is adopted must keep its traffic.
    if (pod && event.state === 'unknown' && event.lastReportedState === '') return undefined;
    const failsOpen = routable.keys(serviceOf(event)).size === 0 && fallbacks.keys(serviceOf(event)).has(eventKey);
    return { workload, event, pod, failsOpen };
  }
}

/** A legacy pod has registered itself, so only its check can keep it from the other namespace's traffic. */
function refused({ uid, legacyCheck }: Export, clash: NameClash): Export {
  const verdict = { Status: 'critical', Output: describeClash(clash) };
  return { uid, clash, legacyCheck: legacyCheck && { ...legacyCheck, verdict } };
}

function exportOf(subject: Subject, { cluster, managedPods }: BridgeSettings): Export | undefined {
  const { event, pod } = subject;
  const { uid } = event;
  if (pod?.consul === 'legacy') {
    const legacyCheck = agentCheckOf(subject, pod);
    return legacyCheck && { uid, legacyCheck };
  }
  const listing = listingOf(subject, cluster);
  if (!listing || !pod) return listing && { uid, listing };
  const agentPod = managedPods === 'agent' ? agentPodOf(subject, pod, listing) : undefined;
  return agentPod ? { uid, agentPod } : { uid, listing, hostIp: agentCheckOf(subject, pod)?.hostIp };
}
