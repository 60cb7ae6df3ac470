import { foldService, isDnsLabel, isLooseDnsName } from '@muster/contracts/core';
import { Emitter } from '@muster/platform/runtime';
import type { InstanceChange } from '@muster/views/traffic';
import { Backend } from './backend.ts';
import { candidatesOf, findPort, type Selector } from './candidate.ts';
import type { RouterSettings } from './settings.ts';

const FIRST_BACKENDS = 64;

type TcpBackend = Readonly<{ port: number; service: string; selector: Selector; backend: Backend }>;

/**
 * What HAProxy should be doing. A running HAProxy can be given servers but no backends, so it is started with spare
 * ones, and a new service takes one of those. Backends and servers go by numbers, never by users' names.
 */
export class Routes {
  /** A backend's host, or one of its servers, may have changed. */
  readonly changes = new Emitter<{ readonly backend: Backend; readonly server: string }>();
  /** There are more backends, which only a reload can bring in. */
  readonly growth = new Emitter();
  readonly http: Backend[] = [];
  readonly tcp: readonly TcpBackend[];
  readonly #byService = new Map<string, Backend>();
  /** The longest unused comes first, so that a request that is being retried does not find another service there. */
  readonly #spare: Backend[] = [];
  readonly #httpSelector: Selector;

  constructor(private readonly settings: Pick<RouterSettings, 'mesh' | 'domain' | 'tcp'>) {
    const { mesh } = settings;
    this.#httpSelector = { mesh, portOf: (ports) => findPort(ports, 'http') ?? findPort(ports) };
    this.tcp = settings.tcp.map(({ port, service, portName, tag }) => ({
      port,
      service,
      selector: { mesh, tag, portOf: (ports) => findPort(ports, portName) },
      backend: this.#newBackend(`tcp${port}`),
    }));
    this.#addSpares(FIRST_BACKENDS);
  }

  take({ service, workload, current }: InstanceChange): void {
    for (const route of this.tcp) {
      if (route.service === service) route.backend.set(workload, current ? candidatesOf(current, route.selector) : []);
    }
    const candidates = current ? candidatesOf(current, this.#httpSelector) : [];
    const backend = this.#byService.get(service) ?? (current && candidates[0] && this.#assign(service, current));
    backend?.set(workload, candidates);
    if (backend?.size !== 0) return;
    backend.host = undefined;
    this.#byService.delete(service);
    this.#spare.push(backend);
  }

  pathsOf({ service, workload }: InstanceChange): string[] {
    const tcp = this.tcp.filter((route) => route.service === service).map(({ backend }) => backend);
    return [...tcp, this.#byService.get(service)].flatMap((backend) => backend?.pathsOf(workload) ?? []);
  }

  #assign(key: string, { namespace, service }: { namespace: string; service: string }): Backend | undefined {
    // These were validated when they were stored, but they are the only text of a user's that HAProxy gets.
    const backend = isDnsLabel(namespace) && isLooseDnsName(service) ? this.#spare.shift() : undefined;
    if (!backend) return undefined;
    backend.host = `${foldService(service)}.${namespace}.${this.settings.domain}`;
    this.#byService.set(key, backend);
    // Growing before the spares run out keeps new services from waiting for the reload.
    if (this.#spare.length < this.http.length / 4) {
      this.#addSpares(this.http.length);
      this.growth.emit();
    }
    return backend;
  }

  #addSpares(count: number): void {
    for (let added = 0; added < count; added++) {
      const backend = this.#newBackend(`http${this.http.length}`);
      this.http.push(backend);
      this.#spare.push(backend);
    }
  }

  #newBackend(name: string): Backend {
    return new Backend(name, (backend, server) => this.changes.emit({ backend, server }));
  }
}
