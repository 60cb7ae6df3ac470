import type { HealthEvent } from '@muster/contracts';
import { messageOf, MINUTE, MusterError } from '@muster/contracts/core';
import { DEFAULT_MESH, formatMeshRef, parseMeshRef } from '@muster/domain/model';
import { InstanceCache, routeTraffic, type Traffic, type TrafficQuery } from '@muster/domain/traffic';
import { abortSignal, callback, checkArgument, checkOptions, text } from './arguments.ts';
import type { Client, Signal } from './client/index.ts';
import type { ServiceView, ServiceViewOptions } from './types.ts';

/** A lost store fills again as agents return, and until then the view keeps those that it knew. */
const HOLD_MS = 5 * MINUTE;

class LiveView implements ServiceView {
  problem: string | undefined;
  readonly #closing = new AbortController();
  readonly #cache = new InstanceCache(({ state }) => state !== 'removed');
  #holdTimer: NodeJS.Timeout | undefined;
  #traffic: Traffic | undefined;
  #following: Promise<void> | undefined;
  #isSynced = false;

  constructor(
    private readonly query: TrafficQuery,
    private readonly onChange: ServiceViewOptions['onChange'],
  ) {}

  get instances(): readonly HealthEvent[] {
    return this.#route().chosen;
  }

  get isFailingOpen(): boolean {
    return this.#route().isFailingOpen;
  }

  pick(): HealthEvent | undefined {
    let share = Math.random() * this.instances.reduce((sum, { weight }) => sum + weight, 0);
    return this.instances.find(({ weight }) => (share -= weight) < 0);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#following;
  }

  /** Settles at the first `synced`. */
  open(watch: (signal: AbortSignal) => AsyncIterable<Signal<HealthEvent>>, signal?: AbortSignal): Promise<void> {
    const close = (): void => void this.close();
    if (signal?.aborted) close();
    signal?.addEventListener('abort', close);
    return new Promise((resolve, reject) => {
      const follow = async (): Promise<void> => {
        for await (const next of watch(this.#closing.signal)) {
          this.#take(next);
          if (this.#isSynced) resolve();
        }
        throw new MusterError('unavailable', 'the view is closed');
      };
      this.#following = follow().catch((error: unknown) => {
        this.problem = messageOf(error);
        clearTimeout(this.#holdTimer);
        signal?.removeEventListener('abort', close);
        reject(error instanceof Error ? error : new MusterError('internal', this.problem));
      });
    });
  }

  #take(next: Signal<HealthEvent>): void {
    if (next.type === 'disconnected') {
      this.problem = next.error.message;
      clearTimeout(this.#holdTimer);
    } else if (next.type === 'reset') {
      this.#cache.holdAll();
      this.#isSynced = false;
      clearTimeout(this.#holdTimer);
    } else if (next.type === 'synced') {
      this.problem = undefined;
      if (this.#cache.heldCount > 0) this.#holdTimer = setTimeout(() => this.#endHold(), HOLD_MS);
      if (this.#isSynced) return;
      this.#isSynced = true;
      this.#changed();
    } else if (next.type === 'changed') {
      this.#cache.take(next.item.workload, next.item);
      if (this.#isSynced) this.#changed();
    }
  }

  #endHold(): void {
    this.#cache.releaseAll();
    this.#changed();
  }

  #changed(): void {
    this.#traffic = undefined;
    // Apart from the watch, so that a listener that throws does so as any other does, and does not end the view.
    if (this.onChange) queueMicrotask(() => this.onChange?.(this));
  }

  /** Worked out when it is asked for, so a burst of changes costs one pass. */
  #route(): Traffic {
    return (this.#traffic ??= routeTraffic([...this.#cache.known.values()], this.query));
  }
}

export async function viewService(client: Client, service: string, options: ServiceViewOptions): Promise<ServiceView> {
  checkArgument('service', service, text);
  checkOptions('viewService', options, {
    namespace: text,
    mesh: text,
    tag: text,
    onChange: callback,
    signal: abortSignal,
  });
  const { namespace = 'default', mesh = formatMeshRef(DEFAULT_MESH), tag, onChange, signal } = options;
  const view = new LiveView({ mesh: formatMeshRef(parseMeshRef(mesh)), tag }, onChange);
  await view.open((closing) => client.watch({ namespace, service }, { signal: closing }), signal);
  return view;
}
