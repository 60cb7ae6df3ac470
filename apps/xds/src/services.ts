import type { HealthEvent } from '@muster/contracts';
import { Emitter, type Scope } from '@muster/platform/runtime';
import { serviceKey, type InstanceChange } from '@muster/views/traffic';
import { assign } from './assignment.ts';
import type { Any, Locality } from './messages.ts';
import { loadAssignment } from './resources.ts';

type Settings = Readonly<{ mesh: string; domain: string }>;

/** The mesh's services, and who watches each. */
export class Services {
  /** Fires when a service has come or gone. */
  readonly listChanges = new Emitter();
  /** The keys of each service's. */
  readonly #instances = new Map<string, Set<string>>();
  /** By service, then by name and locality: clients that are alike share an encoding. */
  readonly #assignments = new Map<string, Map<string, Any>>();
  readonly #watchers = new Map<string, Set<() => void>>();
  readonly #changed = new Set<string>();
  #hasNewList = false;
  /** The instances last read, which clients in other localities are about to need too. */
  #read: Readonly<{ service: string; instances: HealthEvent[] }> | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly instance: (key: string) => HealthEvent | undefined,
  ) {}

  take({ key, service, current }: InstanceChange): void {
    const known = this.#instances.get(service);
    const instances = known ?? new Set<string>();
    instances[current ? 'add' : 'delete'](key);
    if (instances.size > 0) this.#instances.set(service, instances);
    else this.#instances.delete(service);
    this.#assignments.delete(service);
    this.#read = undefined;
    this.#hasNewList ||= instances.size > 0 !== (known !== undefined);
    // The rest of the batch comes first.
    if (this.#changed.size === 0) setImmediate(() => this.#announce());
    this.#changed.add(service);
  }

  /** Of `SERVICE.NAMESPACE.DOMAIN`, after which a port means nothing. */
  parse(name: string): Readonly<{ namespace: string; key: string }> | undefined {
    const host = name.toLowerCase().replace(/:\d+$/, '');
    const suffix = `.${this.settings.domain}`;
    const [, service, namespace] =
      /^(.+)\.([^.]+)$/.exec(host.endsWith(suffix) ? host.slice(0, -suffix.length) : '') ?? [];
    return service && namespace ? { namespace, key: serviceKey(namespace, service) } : undefined;
  }

  names(): string[] {
    return Array.from(this.#instances.keys(), (key) =>
      [...key.split('/').reverse(), this.settings.domain].join('.'),
    ).sort();
  }

  /** A service that does not exist has no endpoints, so that calls to it fail at once, and work once it does. */
  assignmentOf(name: string, client: Locality): Any {
    const service = this.parse(name)?.key ?? '';
    const key = JSON.stringify([name, client.region, client.zone]);
    const known = this.#assignments.get(service) ?? new Map<string, Any>();
    const assignment =
      known.get(key) ?? loadAssignment(name, assign(this.#instancesOf(service), this.settings.mesh, client));
    if (this.#watchers.has(service)) this.#assignments.set(service, known.set(key, assignment));
    return assignment;
  }

  watch(scope: Scope, name: string, onChange: () => void): void {
    const service = this.parse(name)?.key ?? '';
    const watchers = this.#watchers.get(service) ?? new Set();
    this.#watchers.set(service, watchers.add(onChange));
    scope.defer(() => {
      watchers.delete(onChange);
      if (watchers.size === 0) for (const map of [this.#watchers, this.#assignments]) map.delete(service);
    });
  }

  #instancesOf(service: string): HealthEvent[] {
    if (this.#read?.service === service) return this.#read.instances;
    const instances = [...(this.#instances.get(service) ?? [])].flatMap((key) => this.instance(key) ?? []);
    this.#read = { service, instances };
    return instances;
  }

  #announce(): void {
    if (this.#hasNewList) this.listChanges.emit();
    this.#hasNewList = false;
    for (const service of this.#changed) for (const onChange of this.#watchers.get(service) ?? []) onChange();
    this.#changed.clear();
  }
}
