import type { Backend, Server } from '../backend.ts';
import { HOSTS_FILE } from './config.ts';

type Phase = 'unmap' | 'enable' | 'disable' | 'map';

interface Update {
  readonly commands: string[];
  /** BACKEND/SERVER of those that the commands disable for good. Each can be deleted once its connections have ended. */
  readonly retired: string[];
}

/** What one HAProxy process has been told, and the commands that bring it up to date. */
export class RuntimeState {
  readonly #copies = new Map<Backend, { host: string | undefined; readonly servers: Map<string, Server> }>();
  readonly #stale = new Map<Backend, Set<string>>();

  /** The backends, as they are now, are those in the process's configuration. */
  constructor(backends: readonly Backend[]) {
    for (const backend of backends) this.#copies.set(backend, { host: backend.host, servers: backend.servers() });
  }

  get isStale(): boolean {
    return this.#stale.size > 0;
  }

  note(backend: Backend, server: string): void {
    this.#stale.set(backend, (this.#stale.get(backend) ?? new Set<string>()).add(server));
  }

  /**
   * From here on the commands count as carried out. They are in an order in which a host never leads to another
   * service's servers, and a backend whose servers are swapped is never without one.
   */
  takeUpdate(): Update {
    const phases: Record<Phase, string[]> = { unmap: [], enable: [], disable: [], map: [] };
    const retired: string[] = [];
    for (const [backend, names] of this.#stale) {
      const copy = this.#copies.get(backend);
      if (!copy) continue;
      if (copy.host !== backend.host) {
        if (copy.host !== undefined) phases.unmap.push(`del map ${HOSTS_FILE} ${copy.host}`);
        if (backend.host !== undefined) phases.map.push(`add map ${HOSTS_FILE} ${backend.host} ${backend.name}`);
        copy.host = backend.host;
      }
      for (const name of names) {
        const [was, is, path] = [copy.servers.get(name), backend.server(name), `${backend.name}/${name}`];
        if (is && !was) phases.enable.push(`add server ${path} ${is.endpoint} weight ${is.weight}`);
        if (is && was && is.weight !== was.weight) phases.enable.push(`set weight ${path} ${is.weight}`);
        if (is?.isEnabled && !was?.isEnabled) phases.enable.push(`enable server ${path}`);
        if (was?.isEnabled && !is?.isEnabled) phases.disable.push(`disable server ${path}`);
        if (was && !is) retired.push(path);
        if (is) copy.servers.set(name, is);
        else copy.servers.delete(name);
      }
    }
    this.#stale.clear();
    return { commands: Object.values(phases).flat(), retired };
  }
}
