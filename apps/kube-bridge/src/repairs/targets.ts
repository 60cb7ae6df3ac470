import {
  healthEvents,
  healthSubject,
  kinds,
  Workload,
  type HealthEvent,
  type Remediation,
  type RemediationPolicy,
} from '@muster/contracts';
import { formatTime, isSame, messageOf } from '@muster/contracts/core';
import { INCUMBENT_VERDICT, type IncumbentVerdict } from '@muster/domain/model';
import { isActive, PolicyIndex, selects, TargetIndex } from '@muster/domain/remediation';
import type { Term } from '@muster/platform/election';
import { keyOf, type Informer, type KubeObject } from '@muster/platform/kube';
import { Emitter, WorkQueue, type Scope, type SecondaryIndex } from '@muster/platform/runtime';
import { applyResource, type Table } from '@muster/platform/store';
import { CLUSTER_LABEL, type Bridge } from '../adapter.ts';
import { Imports } from '../imports.ts';
import { areSynced, type Reconciler, type Synced } from '../reconciler.ts';
import { Reachability } from './reachability.ts';

const SOURCE_UID = 'muster.dev/source-uid';
/** Less than the remediation service waits for an answer. */
const CONFIRM_MS = 1500;
/** With more than this waiting to be imported, it is no use waiting for them. */
const MOST_AWAITED = 200;

/** What Kubernetes shows of a target. */
export interface Observation {
  readonly workload: Workload;
  /** Why the workload may be wrong. What is stored then stays. */
  readonly blockingReason?: string;
  readonly staleSince?: number;
}

/** How an adapter looks at its targets. */
export interface TargetSource<T> {
  /** What else `observe` reads. */
  readonly needs: readonly Synced[];
  /** Undefined for an object that is no target. */
  observe(object: T): Observation | undefined;
  /** From the API server itself, not from a watch. */
  observeAfresh(object: T, signal: AbortSignal): Promise<Workload>;
}

/** Gives the reason, if the cluster has one, why no step may be taken on an object. Not knowing is such a reason. */
type Guard<T> = (object: T, signal: AbortSignal) => Promise<string | undefined> | string | undefined;

/** The Machines or the Nodes of a cluster as workloads, and whether Muster's record of each is true just now. */
export class Targets<T extends KubeObject> {
  /** Fires with an object's key once the health events have caught up with it. */
  readonly changes = new Emitter<string>();
  readonly imports: Imports<T>;
  readonly policies: Table<RemediationPolicy>;
  readonly repairs: Table<Remediation>;
  /** What the controller that Muster runs beside makes of an object. */
  incumbentOf: (object: T, workload: Workload) => IncumbentVerdict | undefined = () => undefined;
  /** Why a policy may take no step, for a reason that only its adapter can see. */
  blockingReasonOfPolicy: (policy: RemediationPolicy) => Promise<string | undefined> = () => Promise.resolve(undefined);
  readonly #guards = new Set<Guard<T>>();
  readonly #workloads: Table<Workload>;
  readonly #byNamespace: SecondaryIndex<Workload>;
  readonly #events: Table<HealthEvent>;
  readonly #policiesByNamespace: SecondaryIndex<RemediationPolicy>;
  readonly #targetIndex: TargetIndex<Workload>;
  readonly #policyIndex: PolicyIndex;
  /** By their workload, as NAMESPACE/NAME. */
  readonly #activeRepairs: SecondaryIndex<Remediation>;
  /** Those whose health events may not show what Kubernetes does. */
  readonly #lagging = new Set<string>();
  #running: { readonly targetSource: TargetSource<T>; readonly queue: Reconciler } | undefined;

  constructor(
    private readonly bridge: Bridge,
    readonly source: Informer<T>,
    /** Where an object's workload is. */
    readonly placeOf: (key: string) => { readonly namespace: string; readonly name: string },
  ) {
    const { store, cluster } = bridge;
    this.imports = new Imports(bridge, source, [kinds.Workload]);
    this.#workloads = store.table(kinds.Workload);
    this.#byNamespace = this.#workloads.index((workload) =>
      this.imports.sourceKeyOf(workload) === undefined ? [] : [workload.metadata.namespace],
    );
    this.#events = store.table(healthEvents);
    this.policies = store.table(kinds.RemediationPolicy);
    this.#policiesByNamespace = this.policies.index(({ metadata }) => [metadata.namespace]);
    this.#policyIndex = this.policies.attach(new PolicyIndex());
    this.#targetIndex = this.#workloads.attach(
      new TargetIndex((workload: Workload) =>
        this.imports.sourceKeyOf(workload) === undefined ? undefined : workload.metadata,
      ),
    );
    this.repairs = store.table(kinds.Remediation);
    this.#activeRepairs = this.repairs.index((repair) =>
      isActive(repair) && repair.spec.cluster === cluster
        ? [`${repair.metadata.namespace}/${repair.spec.workload}`]
        : [],
    );
  }

  run(term: Term, targetSource: TargetSource<T>): void {
    const { scope } = term;
    const queue = this.imports.run(term, {
      needs: targetSource.needs,
      want: (object) => {
        const resource = this.#want(object);
        return { manifests: resource ? [{ kind: kinds.Workload, resource }] : [] };
      },
    });
    this.#running = { targetSource, queue };
    this.#lagging.clear();
    for (const key of [...this.source.keys(), ...this.#storedKeys()]) this.#lagging.add(key);
    this.source.changes.on(scope, ({ key }) => this.#lagging.add(key));
    this.imports.changes.on(scope, (key) => this.#review(key));
    this.#events.changes.on(scope, ({ current }) => {
      const workload =
        current?.observed && this.#workloads.get(kinds.Workload.key(current.namespace, current.workload));
      const key = workload && this.imports.sourceKeyOf(workload);
      if (key !== undefined) this.#review(key);
    });
    this.#freezeWhileCutOff(term, [this.source, ...targetSource.needs]);
  }

  guard(scope: Scope, guard: Guard<T>): void {
    this.#guards.add(guard);
    scope.defer(() => this.#guards.delete(guard));
  }

  /** To be called when anything else that `observe` reads has changed. */
  touch(keys: Iterable<string>): void {
    for (const key of [...keys]) {
      this.#lagging.add(key);
      this.#running?.queue.add(key);
    }
  }

  stored(key: string): Workload | undefined {
    return this.imports.of(kinds.Workload, key)[0];
  }

  eventOf(key: string): HealthEvent | undefined {
    const { namespace, name } = this.placeOf(key);
    return this.stored(key) && this.#events.get(healthSubject(namespace, '', name));
  }

  activeRepairOf(key: string): Remediation | undefined {
    const uid = this.stored(key)?.metadata.uid;
    return this.#activeRepairs.values(keyOf(this.placeOf(key))).find(({ spec }) => spec.workloadUid === uid);
  }

  policiesIn(namespace: string): RemediationPolicy[] {
    return this.#policiesByNamespace.values(namespace);
  }

  /** The policies that select an object's workload. */
  policiesOf(key: string): RemediationPolicy[] {
    const stored = this.stored(key);
    return stored ? this.policiesSelecting(stored) : [];
  }

  policiesSelecting({ metadata }: Workload): RemediationPolicy[] {
    return this.#policyIndex.selecting(metadata).flatMap((each) => this.policies.get(each) ?? []);
  }

  /** The keys of the objects that a policy selects. */
  selectedBy(policy: RemediationPolicy): string[] {
    return this.#targetIndex
      .selectedBy(policy)
      .flatMap((key) => this.#workloads.get(key) ?? [])
      .flatMap((workload) => this.imports.sourceKeyOf(workload) ?? []);
  }

  /** Whether the object's health event shows what the watches do, and those are in step. */
  isCurrent(key: string): boolean {
    const object = this.source.get(key);
    const observation = object && this.#isSynced() ? this.#running?.targetSource.observe(object) : undefined;
    return (
      observation !== undefined && observation.blockingReason === undefined && this.#shows(key, observation.workload)
    );
  }

  /** Why the record of an object, or of one that shares a budget with it, may not be true, or a guard's reason. */
  async blockingReason(key: string): Promise<string> {
    const behind = `its bridge has yet to catch up with the ${this.source.type.kind}s`;
    const policies = this.policiesOf(key);
    const awaited: string[] = [];
    for (const other of this.#lagging) {
      if (this.#isUnder(policies, other) && awaited.push(other) > MOST_AWAITED) return behind;
    }
    const signal = this.bridge.context.clock.timeout(CONFIRM_MS);
    const blockingReason = (await this.#guarded(key, signal)) ?? (await this.confirm(key, signal));
    if (blockingReason !== '') return blockingReason;
    if (!(await this.changes.until(() => awaited.every((other) => !this.#lagging.has(other)), signal))) return behind;
    return (await Promise.all(policies.map((policy) => this.blockingReasonOfPolicy(policy)))).find(Boolean) ?? '';
  }

  /** Why the record of this one object may not be true. A watch can be dead for seconds before anything shows it. */
  async confirm(key: string, signal = this.bridge.context.clock.timeout(CONFIRM_MS)): Promise<string> {
    const targetSource = this.#running?.targetSource;
    const object = this.source.get(key);
    if (!targetSource || !this.#isSynced()) return 'its bridge is not in step with Kubernetes';
    const observation = object && targetSource.observe(object);
    if (!object || !observation) return `the ${this.source.type.kind} is gone`;
    if (observation.blockingReason !== undefined) return observation.blockingReason;
    try {
      return this.#shows(key, await targetSource.observeAfresh(object, signal)) ? '' : 'it has only just changed';
    } catch (error) {
      return messageOf(error);
    }
  }

  async #guarded(key: string, signal: AbortSignal): Promise<string | undefined> {
    const object = this.source.get(key);
    if (!object || !this.#isSynced()) return undefined;
    for (const guard of this.#guards) {
      const reason = await guard(object, signal);
      if (reason !== undefined) return reason;
    }
    return undefined;
  }

  #isSynced(): boolean {
    return this.#running !== undefined && areSynced([this.source, ...this.#running.targetSource.needs]);
  }

  #storedKeys(): string[] {
    return [...this.#byNamespace.terms()]
      .flatMap((namespace) => this.#byNamespace.values(namespace))
      .flatMap((workload) => this.imports.sourceKeyOf(workload) ?? []);
  }

  #isUnder(policies: readonly RemediationPolicy[], key: string): boolean {
    const object = this.source.get(key);
    const seen = object && this.#running?.targetSource.observe(object)?.workload;
    const forms = [this.stored(key), seen && this.#placed(key, seen)];
    return forms.some((form) => form && policies.some((policy) => selects(policy, form.metadata)));
  }

  #placed(key: string, { metadata, spec }: Workload, annotations: Record<string, string> = {}): Workload {
    const labels = { ...metadata.labels, [CLUSTER_LABEL]: this.bridge.cluster };
    return Workload.create({ metadata: { ...this.placeOf(key), labels, annotations }, spec });
  }

  #want(object: T): Workload | undefined {
    const key = keyOf(object.metadata);
    const { uid } = object.metadata;
    const stored = this.stored(key);
    const observation = this.#running?.targetSource.observe(object);
    // A new object of an old name is a new workload, which inherits no repair. The removal brings another pass.
    if (!observation || (stored && stored.metadata.annotations[SOURCE_UID] !== uid)) return undefined;
    const { workload, blockingReason, staleSince } = observation;
    const verdict = this.incumbentOf(object, this.#placed(key, workload));
    const seen = this.#placed(key, workload, { [SOURCE_UID]: uid, ...(verdict && { [INCUMBENT_VERDICT]: verdict }) });
    if (blockingReason === undefined) return seen;
    return staleSince === undefined ? stored : frozen(stored ?? seen, staleSince);
  }

  #shows(key: string, workload: Workload): boolean {
    const event = this.eventOf(key);
    const { metadata, spec } = this.#placed(key, workload);
    const conditions = event?.conditions.filter(({ type }) => /^(node|machine)\//.test(type)) ?? [];
    return (
      event?.observed !== undefined &&
      event.uid === this.stored(key)?.metadata.uid &&
      isSame(event.labels, metadata.labels) &&
      isSame({ ...event.observed, conditions }, spec.observed)
    );
  }

  #review(key: string): void {
    if (this.#isCaughtUp(key)) {
      this.#lagging.delete(key);
      this.changes.emit(key);
    } else this.#lagging.add(key);
  }

  #isCaughtUp(key: string): boolean {
    const object = this.source.get(key);
    const observation = object && this.#running?.targetSource.observe(object);
    if (!object || !observation) return !this.stored(key);
    // One that Muster refuses has been reported, and must not hold up the others for ever.
    if (this.imports.outcomeOf(object)?.refusal) return true;
    if (observation.blockingReason === undefined) return this.#shows(key, observation.workload);
    return Boolean(this.eventOf(key)?.observed?.staleSince);
  }

  /** Imports stand still while the bridge's own cluster is out of reach, so they cannot say so themselves. */
  #freezeWhileCutOff(term: Term, needs: readonly Synced[]): void {
    const reachability = new Reachability(term.scope);
    const queue = new WorkQueue(term, `freeze-${this.source.plural}`, async (key) => {
      const stored = this.stored(key);
      if (reachability.staleSince === undefined || !stored || stored.spec.observed?.staleSince) return;
      await applyResource(term.bus, kinds.Workload, frozen(stored, reachability.staleSince), {
        manager: this.bridge.manager,
      });
    });
    reachability.changes.on(term.scope, () => {
      if (reachability.staleSince !== undefined) for (const key of this.#storedKeys()) queue.add(key);
    });
    for (const { syncChanges } of needs) syncChanges.on(term.scope, () => reachability.set(this.#isSynced()));
    reachability.set(this.#isSynced());
  }
}

function frozen(workload: Workload, since: number): Workload {
  const { observed } = workload.spec;
  if (!observed || observed.staleSince !== '') return workload;
  return { ...workload, spec: { ...workload.spec, observed: { ...observed, staleSince: formatTime(since) } } };
}
