import { HealthEvent, ServicePolicy, Silence } from '@muster/contracts';
import { formatTime } from '@muster/contracts/core';
import { causeKey, DependencyGraph, findOutages, Fleet, isUnresolved, reviewIncidents, Silences } from '../index.ts';

export const policyOf = (name, spec = {}) =>
  ServicePolicy.create({ metadata: { namespace: 'default', name, generation: 1 }, spec });

/** A fleet, its incidents and a clock that counts seconds. A workload's service is its name without the number. */
export class World {
  now = 0;
  /** In the order of their creation. */
  incidents = new Map();
  silences = [];
  repairPolicies = [];
  lapsed = [];
  #events = new Map();
  #fleet = new Fleet();
  #beginnings;
  #wakeAt = 0;

  constructor(dependsOn, workloads) {
    const policies = Object.entries(dependsOn).map(([name, spec]) =>
      policyOf(name, Array.isArray(spec) ? { dependsOn: spec } : spec),
    );
    this.graph = new DependencyGraph(policies);
    for (const [workload, fields] of Object.entries(workloads)) this.set(workload, 'healthy', fields);
  }

  set(workload, state, fields = {}) {
    const before = this.#events.get(workload);
    const time = formatTime(this.now * 1000);
    const isLost = state === 'unknown' || (state === 'removed' && before.state === 'unknown');
    const event = HealthEvent.create({
      ...{ namespace: 'default', service: workload.replace(/-\d+$/, ''), workload, agent: `vm-${workload}` },
      ...before,
      ...{ state, time, routable: state === 'healthy', reason: 'it fails', ...fields },
      conditions: [{ type: 'Connected', status: isLost ? 'False' : 'True', since: time }],
    });
    if (state === 'removed') this.#events.delete(workload);
    else this.#events.set(workload, event);
    this.#fleet.take(before, event);
    this.#wakeAt = 0;
    return this;
  }

  silence(spec, seconds) {
    const until = formatTime((this.now + seconds) * 1000);
    this.silences.push(Silence.create({ metadata: { namespace: 'default', name: 'test' }, spec: { ...spec, until } }));
    this.#wakeAt = 0;
    return this;
  }

  /** Forgets all that is not stored. */
  restart() {
    this.#fleet = new Fleet();
    this.#beginnings = undefined;
    for (const event of this.#events.values()) this.#fleet.take(undefined, event);
    this.#wakeAt = 0;
    return this;
  }

  /** Reviews only when the service would: after a change, and when it has asked to be woken. */
  wait(seconds) {
    const end = this.now + seconds;
    while (this.#wakeAt <= end) {
      this.now = Math.max(this.now, this.#wakeAt);
      this.#review();
    }
    this.now = end;
    return this;
  }

  get open() {
    return [...this.incidents.values()].filter(isUnresolved);
  }

  /** As in "db+api+web open", with "(silent)" if it has not paged. */
  get told() {
    return [...this.incidents.values()].map(({ status: { cause, affected, state, paged, mergedInto } }) => {
      const names = [
        cause.type === 'service' ? cause.name : `${cause.type}:${cause.name}`,
        ...affected.map(({ service }) => service),
      ];
      return `${names.join('+')} ${mergedInto ? 'merged' : state}${paged ? '' : ' (silent)'}`;
    });
  }

  #review() {
    const [now, incidents] = [this.now * 1000, this.open];
    const common = { graph: this.graph, alertAfterMs: 30_000, now };
    const { outages, beginnings, wakeAt } = findOutages({
      ...{ ...common, fleet: this.#fleet, silences: new Silences(this.silences, now) },
      ...{ repairPolicies: this.repairPolicies, lapsed: this.lapsed, beginnings: this.#beginnings },
      known: new Set(incidents.map(({ status }) => causeKey(status.cause))),
    });
    this.#beginnings = beginnings;
    let number = this.incidents.size;
    const identify = () => ({ namespace: 'default', name: `i-${++number}`, uid: String(number) });
    const review = reviewIncidents({ ...common, outages, incidents, identify, repairsOf: () => [] });
    for (const { after } of review.changes) this.incidents.set(after.metadata.uid, after);
    this.#wakeAt = Math.min(wakeAt, review.wakeAt) / 1000;
  }
}
