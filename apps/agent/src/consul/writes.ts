import { isMap, MusterError, SECOND } from '@muster/contracts/core';
import { checkIdOf, flagIn } from '@muster/domain/consul/api';
import { readCheckRequest, readServiceRequest } from '@muster/domain/manifests';
import { LONGEST_CHECK_MESSAGE } from '@muster/domain/model';
import { localInstances, type LocalAgent } from './local.ts';
import type { Registrations } from './registry-file.ts';
import type { Registry } from './registry.ts';

/** A write is answered once the control plane has it, or after this long. It then gets there when it can. */
const STORED_WITHIN_MS = 2 * SECOND;

const RESULTS = new Map(Object.entries({ passing: 'passing', warning: 'warning', critical: 'failing' }));

/** What applications do to their own services and checks. */
export class Writes {
  constructor(
    private readonly agent: LocalAgent,
    private readonly registry: Registry,
  ) {}

  /** As in Consul, the checks that an earlier registration had and this one lacks stay, unless it says otherwise. */
  async registerService(body: unknown, parameters: URLSearchParams): Promise<void> {
    const { service, checks } = readServiceRequest(body);
    const { id } = service;
    const { services, checks: known } = this.registry.current;
    const replaces = flagIn(parameters, 'replace-existing-checks');
    const kept = known.filter(
      (check) => !checks.some((own) => own.id === check.id) && !(replaces && check.serviceId === id),
    );
    const earlier = services.find((each) => each.id === id);
    const others = services.filter((each) => each !== earlier);
    await this.#change({ services: [...others, { ...earlier, ...service }], checks: [...kept, ...checks] });

    const claim = this.agent.config.claims.find(({ spec }) => spec.consul?.id === id);
    const refusal = claim && this.agent.reporter.refusalOf(claim.name);
    if (refusal === undefined) return;
    await this.deregisterService(id);
    throw new MusterError('conflict', `${id} is refused: ${refusal}`);
  }

  /** As in Consul 1.7, one that is not there is no error. */
  async deregisterService(id: string): Promise<void> {
    const { services, checks } = this.registry.current;
    if (localInstances(this.agent).some(({ consul, workload }) => (consul?.id ?? workload) === id))
      this.#requireService(id);
    await this.#change({
      services: services.filter((service) => service.id !== id),
      checks: checks.filter(({ serviceId }) => serviceId !== id),
    });
  }

  /** Without an id, of all that is registered. */
  async setMaintenance(id: string | undefined, parameters: URLSearchParams): Promise<void> {
    if (!parameters.get('enable'))
      throw new MusterError('invalid', 'Missing value for enable; add ?enable=true or false');
    const reason = (parameters.get('reason') ?? '').replace(/\p{Cc}/gu, ' ').slice(0, LONGEST_CHECK_MESSAGE);
    const maintenance = flagIn(parameters, 'enable') ? reason || 'its application asked for maintenance' : undefined;
    if (id === undefined) {
      const written = this.agent.config.claims.find(
        ({ spec }) => !this.#isRegistered(spec.consul?.id) && spec.service !== '',
      );
      if (written && maintenance !== undefined) {
        const cure = `use "muster maintenance start --agent ${this.agent.bus.identity.name}"`;
        throw new MusterError(
          'conflict',
          `${written.name} is in the agent's files, and would keep its traffic; ${cure}`,
        );
      }
      return this.#change({ maintenance });
    }
    this.#requireService(id);
    const { services } = this.registry.current;
    await this.#change({
      services: services.map((service) => (service.id === id ? { ...service, maintenance } : service)),
    });
  }

  async registerCheck(body: unknown): Promise<void> {
    const check = readCheckRequest(body);
    if (check.serviceId !== undefined) this.#requireService(check.serviceId);
    await this.#change({ checks: [...this.registry.current.checks.filter(({ id }) => id !== check.id), check] });
  }

  async deregisterCheck(id: string): Promise<void> {
    const { checks } = this.registry.current;
    if (this.#holdersOf(id).length > 0 && !checks.some((check) => check.id === id))
      throw new MusterError('conflict', `the check ${id} is in the agent's files; remove it there`);
    await this.#change({ checks: checks.filter((check) => check.id !== id) });
  }

  /** The body of `/v1/agent/check/update`, whose keys may have any case. */
  updateCheck(id: string, body: unknown): Promise<void> {
    const field = (name: string): unknown =>
      Object.entries(isMap(body) ? body : {}).find(([key]) => key.toLowerCase() === name)?.[1];
    const output = field('output');
    return this.setCheck(id, String(field('status')), typeof output === 'string' ? output : '');
  }

  async setCheck(id: string, given: string, message: string): Promise<void> {
    const status = RESULTS.get(given);
    if (!status)
      throw new MusterError(
        'invalid',
        `Invalid check status ${JSON.stringify(given)}; use passing, warning or critical`,
      );
    const holders = this.#holdersOf(id);
    // Clients know by these words that they must register again.
    if (holders.length === 0)
      throw new MusterError('not-found', `CheckID ${JSON.stringify(id)} does not have associated TTL; register it`);
    if (holders.some(({ workload }) => !this.agent.monitors.specOf(workload)))
      throw new MusterError('unavailable', 'the control plane has yet to take this service; try again');
    await Promise.all(holders.map(({ workload, name }) => this.agent.setTtl(workload, { name, status, message })));
    await this.#whenStored();
  }

  /** A check of the node is in every registered workload. */
  #holdersOf(id: string): { workload: string; name: string }[] {
    return localInstances(this.agent).flatMap((instance) =>
      instance.results
        .filter(({ name }) => checkIdOf(instance, name) === id)
        .map(({ name }) => ({ workload: instance.workload, name })),
    );
  }

  #isRegistered(id: string | undefined): boolean {
    return this.registry.current.services.some((service) => service.id === id);
  }

  #requireService(id: string): void {
    if (this.#isRegistered(id)) return;
    const cure = "register it, or if it is in the agent's files, change it there";
    throw new MusterError('not-found', `Unknown service ${JSON.stringify(id)}; ${cure}`);
  }

  async #change(changes: Partial<Registrations>): Promise<void> {
    this.registry.change(changes);
    this.agent.reconfigure();
    await this.#whenStored();
  }

  async #whenStored(): Promise<void> {
    const { bus, reporter } = this.agent;
    if (bus.connected) await reporter.whenStored(bus.scope.clock.timeout(STORED_WITHIN_MS));
  }
}
