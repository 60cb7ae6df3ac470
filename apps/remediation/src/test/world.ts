import { HealthEvent, healthEvents, kinds, RemediationPolicy, RepairBrake } from '@muster/contracts';
import { formatTime, parseDuration } from '@muster/contracts/core';
import { dateConditions, findCondition } from '@muster/domain/model';
import TinyQueue from 'tinyqueue';
import { startReplica } from './replica.ts';

const STATES = {
  declared: { state: 'healthy', Connected: 'Unknown', Live: 'True', Ready: 'True' },
  healthy: { state: 'healthy', Connected: 'True', Live: 'True', Ready: 'True' },
  unready: { state: 'unready', Connected: 'True', Live: 'True', Ready: 'False' },
  dead: { state: 'dead', Connected: 'True', Live: 'False', Ready: 'False' },
  maintenance: { state: 'maintenance', Connected: 'True', Live: 'False', Ready: 'False' },
  lost: { state: 'unknown', Connected: 'False', Live: 'Unknown', Ready: 'Unknown' },
  held: { state: 'unknown', Connected: 'False', Live: 'Unknown', Ready: 'Unknown', reason: 'MassSilence' },
  unreported: { state: 'unknown', Connected: 'Unknown', Live: 'Unknown', Ready: 'Unknown' },
};

export const RESTART = { agent: { action: 'restart' }, timeout: '1m' };
export const REPLACE = { webhook: { name: 'replace' }, timeout: '10m' };
export const DEAD = { type: 'Live', status: 'False', timeout: '30s' };
export const LOST = { type: 'Connected', status: 'False', timeout: '5m' };

/** A fleet, a store and a clock of make-believe, around real schedulers. */
export class World {
  now = Date.parse('2026-01-05T10:00:00Z');
  serial = 0;
  passes = 0;
  replicas = [];
  breaches = [];
  /** Each step that a receiver has acted on. */
  runs = [];
  blocked = new Map();
  latency = () => 1;
  losesAnswer = () => false;
  /** What a receiver does with a step that it has not seen before. */
  onStep = () => 'accepted';
  onWrite = () => undefined;
  policies = this.#store('policies');
  repairs = this.#store('repairs');
  events = this.#store('events');
  brake = this.#store('brake');
  #tasks = new TinyQueue([], (a, b) => a.time - b.time || a.order - b.order);

  /** With one replica, healthy workloads w1, w2…, and a policy named web. */
  static with(workloads, spec) {
    const world = new World();
    for (let i = 1; i <= workloads; i++) world.set(`w${i}`, 'healthy');
    world.apply(spec);
    startReplica(world);
    return world;
  }

  at(time, action) {
    if (time < Infinity) this.#tasks.push({ time, action, order: ++this.serial });
  }

  async run(duration) {
    const end = this.now + parseDuration(duration);
    while (this.#tasks.peek()?.time <= end) {
      const { time, action } = this.#tasks.pop();
      this.now = Math.max(this.now, time);
      action();
      await new Promise(setImmediate);
    }
    this.now = end;
  }

  restart() {
    for (const replica of this.replicas.splice(0)) replica.isAlive = false;
    startReplica(this);
  }

  apply(spec, name = 'web') {
    const key = kinds.RemediationPolicy.key('default', name);
    const { metadata, status } = this.policies.rows.get(key)?.value ?? {};
    const policy = RemediationPolicy.create({
      metadata: {
        namespace: 'default',
        name,
        uid: metadata?.uid ?? `uid-${++this.serial}`,
        generation: (metadata?.generation ?? 0) + 1,
      },
      spec: {
        selector: { matchLabels: { app: 'web' } },
        unhealthyConditions: [DEAD],
        steps: [RESTART],
        maxUnhealthy: '100%',
        ...spec,
      },
      status,
    });
    this.policies.write(key, policy);
  }

  delete(name = 'web') {
    this.policies.write(kinds.RemediationPolicy.key('default', name), undefined);
  }

  pause(paused) {
    this.brake.write('brake', RepairBrake.create({ paused }));
  }

  /** Registers the workload if need be. `more` may add `conditions`, as findings. */
  set(workload, word, more = {}) {
    const time = formatTime(this.now);
    const before = this.eventOf(workload);
    const { state, reason, ...statuses } = STATES[word];
    const findings = [
      ...Object.entries(statuses).map(([type, status]) => ({ type, status, reason })),
      ...(more.conditions ?? []),
    ];
    const event = HealthEvent.create({
      ...{
        namespace: 'default',
        workload,
        agent: 'vm',
        labels: { app: 'web' },
        uid: `uid-${++this.serial}`,
        created: time,
      },
      ...before,
      ...more,
      state,
      time,
      conditions: dateConditions(findings, before?.conditions ?? [], time),
    });
    this.events.write(healthEvents.keyOf(event), event);
  }

  remove(workload) {
    const event = this.eventOf(workload);
    if (event) this.events.write(healthEvents.keyOf(event), undefined);
  }

  receive({ metadata, spec, status }) {
    const { id } = status.steps.at(-1);
    const stored = this.repairs.rows.get(kinds.Remediation.key('default', metadata.name)).value;
    if (!stored.status.steps.some((step) => step.id === id)) this.breaches.push(`${id} was sent before it was stored`);
    let run = this.runs.find((each) => each.id === id);
    if (!run) {
      run = { id, repair: metadata.name, workload: spec.workload, step: status.steps.length, time: this.now };
      this.runs.push(run);
      run.state = this.onStep(run) ?? 'accepted';
    }
    return { state: run.state, message: run.state, output: '' };
  }

  eventOf = (workload) => this.events.values().find((event) => event.workload === workload);
  status = (name = 'web') => this.policies.rows.get(kinds.RemediationPolicy.key('default', name)).value.status;
  condition = (type, name = 'web') => findCondition(this.status(name).conditions, type);
  /** Such as "w1:2" for the second step of a repair of w1. */
  steps = () => this.runs.map(({ workload, step }) => `${workload}:${step}`);
  outcomes = () =>
    this.repairs.values().map(({ metadata, status }) => `${metadata.name} ${status.outcome || 'active'}`);

  #store(name) {
    const rows = new Map();
    return {
      rows,
      values: () => [...rows.values()].flatMap(({ value }) => value ?? []),
      write: (key, value, writer) => {
        const previous = rows.get(key)?.value;
        const row = { value, sequence: ++this.serial };
        rows.set(key, row);
        this.onWrite(name, value, previous, writer);
        for (const replica of this.replicas) replica.notify(name, key, row);
        return row;
      },
    };
  }
}
