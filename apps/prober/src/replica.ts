import { randomUUID } from 'node:crypto';
import type { Guard } from '@muster/agent/probes';
import { proberCalls, type ProbeTarget, type Shard } from '@muster/contracts';
import { messageOf, SECOND } from '@muster/contracts/core';
import { call, type Bus } from '@muster/platform/nats';
import { WorkQueue } from '@muster/platform/runtime';
import { Targets } from './targets.ts';

const HEARTBEAT_MS = SECOND;
const FETCHES_AT_ONCE = 4;

/** Gets its share of a location's workloads from health-aggregation, and reports on them. Cut off, it goes on probing. */
export class Replica {
  readonly #id = randomUUID();
  readonly #targets: Targets;
  readonly #fetches: WorkQueue;
  /** By shard: the version that it should have. */
  #wanted = new Map<number, number>();
  /** Empty while the control plane may lack any of its results. */
  #session = '';
  #problem: string | undefined = 'waiting for health-aggregation';

  constructor(
    private readonly bus: Bus,
    guard: Guard,
  ) {
    const { context } = bus;
    this.#targets = new Targets(context.scope, guard);
    this.#fetches = new WorkQueue(context, 'shards', (shard) => this.#fetch(Number(shard)), FETCHES_AT_ONCE);
    context.readyWhen('session', () => this.#problem);
    context.metrics.gauge(context.scope, 'prober_targets', 'Workloads that it checks', () => this.#targets.size);
    Promise.all([this.#sendHeartbeats(), this.#sendReports()]).catch(context.exit);
  }

  async #sendHeartbeats(): Promise<void> {
    const { scope, log } = this.bus.context;
    let failures = 0;
    while (!scope.isOver() && (await this.bus.whenConnected(scope.signal))) {
      try {
        const share = await call(this.bus, proberCalls.heartbeat, { replica: this.#id }, { timeoutMs: HEARTBEAT_MS });
        [this.#problem, failures] = [undefined, 0];
        if (!share.isProvisional || this.#wanted.size === 0) this.#want(share.shards);
        const isNew = share.session !== this.#session;
        this.#session = share.session;
        if (isNew) this.#targets.reportEverything();
      } catch (error) {
        this.#problem = messageOf(error);
        if (++failures === 20)
          log.warn({ reason: this.#problem }, 'cannot reach health-aggregation; trying until it answers');
      }
      await scope.sleep(failures === 0 ? HEARTBEAT_MS : HEARTBEAT_MS / 4);
    }
  }

  #want(shards: readonly Shard[]): void {
    const before = this.#wanted;
    this.#wanted = new Map(shards.map(({ number, version }) => [number, version]));
    for (const shard of new Set([...before.keys(), ...this.#wanted.keys()]))
      if (before.get(shard) !== this.#wanted.get(shard)) this.#fetches.add(String(shard));
  }

  async #fetch(shard: number): Promise<void> {
    const targets: ProbeTarget[] = [];
    for (let after = '', isDone = !this.#wanted.has(shard); !isDone; isDone = after === '') {
      const page = await call(this.bus, proberCalls.fetch, { shard, after });
      targets.push(...page.targets);
      after = page.next;
    }
    if (!this.bus.context.scope.isOver()) this.#targets.replace(shard, targets);
  }

  async #sendReports(): Promise<void> {
    const { scope } = this.bus.context;
    const isDue = (): boolean => this.#session !== '' && this.#targets.hasNews;
    while ((await this.#targets.news.until(isDue, scope.signal)) && !scope.isOver()) {
      const report = { replica: this.#id, session: this.#session, targets: this.#targets.takeNews() };
      // After a failure the next heartbeat has everything reported again.
      if (report.targets.length > 0) await call(this.bus, proberCalls.report, report).catch(() => (this.#session = ''));
    }
  }
}
