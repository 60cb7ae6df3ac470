import type { HealthEvent, OpenConnections } from '@muster/contracts';
import type { Context } from '@muster/platform/runtime';
import type { InstanceChange } from '@muster/views/traffic';
import type { HaproxySupervisor } from './haproxy/supervisor.ts';
import type { Routes } from './routes.ts';

/** The instances in maintenance that may still have connections. */
export class Drains {
  readonly #instances = new Map<string, InstanceChange & { current: HealthEvent }>();

  constructor(
    private readonly context: Context,
    private readonly routes: Routes,
    private readonly haproxy: HaproxySupervisor,
  ) {}

  take({ current, ...change }: InstanceChange): void {
    const { key } = change;
    if (current?.state === 'maintenance') this.#instances.set(key, { ...change, current });
    else this.#instances.delete(key);
  }

  /** Counts their connections, and closes those that are past their deadline. Undefined if it cannot tell yet. */
  async review(): Promise<OpenConnections[] | undefined> {
    const { clock, log } = this.context;
    if (!this.haproxy.isCurrent) return undefined;
    if (this.#instances.size === 0) return [];
    const instances = [...this.#instances];
    const sessions = await this.haproxy.sessions().catch(() => undefined);
    if (!sessions) return undefined;
    const open: OpenConnections[] = [];
    for (const [key, instance] of instances) {
      const { namespace, workload, closeAt = '' } = instance.current;
      const own = this.routes.pathsOf(instance).flatMap((path) => sessions.get(path) ?? []);
      if (own.length > 0) open.push({ namespace, workload, count: own.length });
      // It gets no new ones.
      else if (this.#instances.get(key) === instance) this.#instances.delete(key);
      if (own.length === 0 || !(clock.now() >= Date.parse(closeAt))) continue;
      log.info(
        { workload: `${namespace}/${workload}`, connections: own.length },
        'closing connections at their deadline',
      );
      await Promise.allSettled(own.map((session) => session.close()));
    }
    return open;
  }
}
