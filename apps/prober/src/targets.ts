import { Monitor, type Guard } from '@muster/agent/probes';
import type { Check, ProbeTarget, TargetReport } from '@muster/contracts';
import { Emitter, type Scope } from '@muster/platform/runtime';

/** New targets start at this pace, which spreads their probes over the period from then on. */
const STARTS = { everyMs: 10, count: 10 };
/** Half of a NATS message. One target's results take less than the other half. */
const FULL_REPORT_BYTES = 512 * 1024;
const OVERHEAD_BYTES = 512;

interface Running {
  target: ProbeTarget;
  /** Absent while it waits to start. */
  monitor?: Monitor;
}

/** Some dialects would otherwise probe the prober's own host. */
function aimAt(address: string, check: Check): Check {
  const aim = <Handler extends { host: string }>(handler?: Handler): Handler | undefined =>
    handler && { ...handler, host: handler.host || address };
  const { httpGet, tcpSocket, grpc, tls } = check;
  return {
    ...check,
    httpGet: aim(httpGet),
    tcpSocket: aim(tcpSocket),
    grpc: aim(grpc),
    tls: aim(tls),
    exec: undefined,
  };
}

/** Runs the checks of a replica's targets, and knows whose results have yet to be reported. */
export class Targets {
  /** Fires when there is something to report. */
  readonly news = new Emitter();
  /** By shard, and then by uid. */
  readonly #shards = new Map<number, Map<string, Running>>();
  readonly #waiting = new Set<Running>();
  readonly #unreported = new Set<Running>();

  constructor(
    private readonly scope: Scope,
    private readonly guard: Guard,
  ) {
    scope.defer(() => [...this.#shards.keys()].forEach((shard) => this.replace(shard, [])));
  }

  get size(): number {
    return [...this.#shards.values()].reduce((sum, { size }) => sum + size, 0);
  }

  get hasNews(): boolean {
    return this.#unreported.size > 0;
  }

  replace(shard: number, targets: readonly ProbeTarget[]): void {
    const before = this.#shards.get(shard) ?? new Map<string, Running>();
    const after = new Map(targets.map((target) => [target.uid, this.#update(before.get(target.uid), target)]));
    this.#shards.set(shard, after);
    for (const [uid, running] of before) {
      if (after.has(uid)) continue;
      running.monitor?.stop();
      for (const set of [this.#waiting, this.#unreported]) set.delete(running);
    }
  }

  reportEverything(): void {
    for (const shard of this.#shards.values()) for (const running of shard.values()) this.#note(running);
  }

  /** As many targets' results as fit in a report. */
  takeNews(): TargetReport[] {
    const reports: TargetReport[] = [];
    let bytes = 0;
    for (const running of this.#unreported) {
      this.#unreported.delete(running);
      const { namespace, name, uid } = running.target;
      const results = running.monitor?.results() ?? [];
      if (results.length > 0) reports.push({ namespace, name, uid, results });
      for (const { message } of results) bytes += Buffer.byteLength(message) + OVERHEAD_BYTES;
      if (bytes >= FULL_REPORT_BYTES) break;
    }
    return reports;
  }

  #update(known: Running | undefined, target: ProbeTarget): Running {
    if (!known) {
      const running = { target };
      if (this.#waiting.add(running).size === 1) this.scope.clock.after(STARTS.everyMs, () => this.#startSome());
      return running;
    }
    if (known.target.generation === target.generation) return known;
    known.target = target;
    this.#plan(known);
    // The edit may have taken this location out and put it back, and with it its results.
    this.#note(known);
    return known;
  }

  #startSome(): void {
    const { clock } = this.scope;
    let left = STARTS.count;
    for (const running of this.#waiting) {
      if (left-- === 0) return void clock.after(STARTS.everyMs, () => this.#startSome());
      this.#waiting.delete(running);
      running.monitor = new Monitor({ clock, onChange: () => this.#note(running) });
      this.#plan(running);
    }
  }

  #plan({ monitor, target: { address, ports, checks } }: Running): void {
    monitor?.update({ address, ports, checks: checks.map((check) => aimAt(address, check)), guard: this.guard });
  }

  #note(running: Running): void {
    this.#unreported.add(running);
    this.news.emit();
  }
}
