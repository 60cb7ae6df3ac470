import { healthEvents, kinds, type Agent, type HealthEvent, type Workload } from '@muster/contracts';
import type { Term } from '@muster/platform/election';
import { keyOf, nameIn, type Informer, type KubeObject } from '@muster/platform/kube';
import type { SecondaryIndex } from '@muster/platform/runtime';
import type { Table } from '@muster/platform/store';
import type { Bridge } from '../adapter.ts';
import { eventOf } from '../health.ts';
import { Imports } from '../imports.ts';
import type { Reconciler } from '../reconciler.ts';
import { autoGroupOf, ENTRIES, GROUPS, type Entry } from './types.ts';

/** An entry and its counterpart in Muster. Either may be missing. */
export interface Pair {
  readonly entry: Entry | undefined;
  /** Imported from the entry, or registered from `group`. */
  readonly workload: Workload | undefined;
  readonly event: HealthEvent | undefined;
  /** Set if an agent registered the workload from this group. */
  readonly group: KubeObject | undefined;
  /** Whose annotation says whether the entry is managed: a manual entry itself, or the group of an automatic one. */
  readonly owner: KubeObject | undefined;
  readonly isManaged: boolean;
}

/** The keys of the entries that would stand for an agent's registrations. */
export const registrationsOf = (agent: Agent | undefined): string[] =>
  (agent?.spec.claims ?? [])
    .filter(({ group }) => group !== '')
    .map(({ name }) => keyOf({ namespace: agent?.metadata.namespace, name }));

/** Both sides, by the key of an entry. That is the workload's namespace and name too. */
export class IstioView {
  readonly entries: Informer<Entry>;
  readonly groups: Informer;
  readonly entryImports: Imports<Entry>;
  readonly groupImports: Imports<KubeObject>;
  readonly workloads: Table<Workload>;
  readonly agents: Table<Agent>;
  readonly agentsByEntry: SecondaryIndex<Agent>;
  readonly #events: Table<HealthEvent>;
  readonly #workloadsByGroup: SecondaryIndex<Workload>;
  readonly #entriesByGroup: SecondaryIndex<Entry>;

  constructor(readonly bridge: Bridge) {
    const { informers, store } = bridge;
    this.entries = informers.of(ENTRIES);
    this.groups = informers.of(GROUPS);
    this.entryImports = new Imports(bridge, this.entries, [kinds.Workload]);
    this.groupImports = new Imports(bridge, this.groups, [kinds.WorkloadGroup]);
    this.workloads = store.table(kinds.Workload);
    this.agents = store.table(kinds.Agent);
    this.agentsByEntry = this.agents.index(registrationsOf);
    this.#events = store.table(healthEvents);
    this.#workloadsByGroup = this.workloads.index(({ metadata, status }) => groupKeys(metadata, status.group));
    this.#entriesByGroup = this.entries.index((entry) => groupKeys(entry.metadata, autoGroupOf(entry)));
  }

  pairOf(key: string): Pair {
    const entry = this.entries.get(key);
    const stored = this.workloads.get(workloadKeyOf(key));
    const isManual = entry !== undefined && autoGroupOf(entry) === '';
    const group = stored && !isManual ? this.#groupOf(stored) : undefined;
    const workload = group || (stored && this.entryImports.sourceKeyOf(stored) === key) ? stored : undefined;
    const owner = isManual ? entry : (group ?? this.groups.get(keyOf({ ...nameIn(key), name: autoGroupOf(entry) })));
    const isManaged = owner ? this.bridge.manages(owner) : this.bridge.managesAll;
    return { entry, workload, event: workload && eventOf(this.#events, workload), group, owner, isManaged };
  }

  /** Adds each key now, and again whenever its pair may have changed. */
  follow(term: Term, queue: Reconciler): void {
    const { scope } = term;
    const addIfPaired = (key: string): void => {
      if (this.entries.get(key) ?? this.pairOf(key).group) queue.add(key);
    };
    const addGroup = (key: string): void => {
      queue.addAll(this.#entriesByGroup.keys(key));
      queue.addAll(this.#workloadsByGroup.values(key).map(({ metadata }) => keyOf(metadata)));
    };
    this.entries.changes.on(scope, ({ key }) => queue.add(key));
    this.entryImports.changes.on(scope, (key) => queue.add(key));
    this.groupImports.changes.on(scope, addGroup);
    this.workloads.changes.on(scope, ({ previous, current = previous }) => {
      if (current) addIfPaired(keyOf(current.metadata));
    });
    this.#events.changes.on(scope, ({ current }) => {
      if (current) addIfPaired(keyOf({ namespace: current.namespace, name: current.workload }));
    });
    queue.addAll(this.entries.keys());
  }

  #groupOf({ metadata: { namespace }, status, spec }: Workload): KubeObject | undefined {
    if (status.group === '' || spec.address === '') return undefined;
    const key = keyOf({ namespace, name: status.group });
    return this.groupImports.of(kinds.WorkloadGroup, key).length > 0 ? this.groups.get(key) : undefined;
  }
}

const groupKeys = ({ namespace }: { readonly namespace?: string }, name: string): string[] =>
  name === '' ? [] : [keyOf({ namespace, name })];

export function workloadKeyOf(key: string): string {
  const { namespace = '', name } = nameIn(key);
  return kinds.Workload.key(namespace, name);
}
