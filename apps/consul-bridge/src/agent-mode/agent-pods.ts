import { keepCheck, updateCheck } from '../agents/agent-check.ts';
import { agentProblem, Agents } from '../agents/agents.ts';
import type { Bridge } from '../bridge.ts';
import { withAdopted } from '../catalog/adoption.ts';
import { Claims } from '../catalog/claims.ts';
import { heldOf, type Check, type Held, type StoredService } from '../catalog/entries.ts';
import { Orphans } from '../catalog/orphans.ts';
import { ConsulRefusal, type ConsulClient } from '../consul/client.ts';
import { isRegistered, registrationOf, type AgentPod } from './agent-pod.ts';
import { isStray, Sweep } from './sweep.ts';

/** One agent as it was read just now. */
interface Visit {
  readonly client: ConsulClient;
  readonly held: ReadonlyMap<string, Held>;
  readonly checks: Readonly<Record<string, Check>>;
  readonly claims: Claims;
}

const deregister = (client: ConsulClient, id: string): Promise<void> =>
  client.put(`agent/service/deregister/${encodeURIComponent(id)}`, {});

/** The managed path in agent mode: keeps pods on the agents of their nodes, and removes its own that have ended. */
export class AgentPods {
  readonly #agents: Agents<AgentPod>;
  readonly #orphans: Orphans;
  readonly #sweep: Sweep;

  constructor(private readonly bridge: Bridge) {
    this.#agents = new Agents(bridge, {
      name: 'consul-pod-agents',
      pick: ({ agentPod }) => agentPod,
      visit: (client, hostIp) =>
        this.#visit(client, hostIp).catch((error: unknown) => {
          this.#sweep.request();
          throw error;
        }),
    });
    this.#orphans = new Orphans(bridge, this.#agents.queue);
    this.#sweep = new Sweep(bridge, this.#orphans, this.#agents.queue);
  }

  async #visit(client: ConsulClient, hostIp: string): Promise<boolean> {
    const [services, checks] = await Promise.all([
      client.get<Record<string, StoredService>>('agent/services'),
      client.get<Record<string, Check>>('agent/checks'),
    ]);
    const held = new Map(Object.values(services).map((each) => [each.ID, heldOf(each, [])]));
    const remove = async ({ service }: Held): Promise<void> => {
      if (!isStray(this.bridge, service) || !this.#orphans.mayRemove(hostIp, service)) return;
      await deregister(client, service.ID);
      held.delete(service.ID);
    };
    await Promise.all([...held.values()].map((each) => remove(each).catch(() => this.#sweep.request())));

    const pods = this.#agents.wanted.of(hostIp);
    const visit = { client, held, checks, claims: new Claims(held, pods, this.bridge.settings) };
    const outcomes = await Promise.all([...pods].map(([key, pod]) => this.#keep(visit, key, pod)));
    return !outcomes.includes(false);
  }

  /** False if the agent did not answer. What it refuses is tried again at the next audit. */
  async #keep(visit: Visit, key: string, pod: AgentPod): Promise<boolean> {
    const { client, checks, claims } = visit;
    const { check, hostIp } = pod;
    let problem = claims.clashOf(key, pod) ?? pod.flaw;
    let isAnswered = true;
    const note = (error: unknown): void => {
      isAnswered &&= error instanceof ConsulRefusal;
      problem ??= agentProblem(error, hostIp, 'it');
    };
    // The check comes first, so that services which cannot be written leave no failed instance passing.
    if (claims.holderOf(check.serviceId) === key) await keepCheck(client, check, checks[check.id]).catch(note);
    if (problem === undefined) await this.#register(visit, key, pod).catch(note);
    this.bridge.problems.set(key, problem);
    return isAnswered;
  }

  async #register({ client, held, checks, claims }: Visit, key: string, { instances, check }: AgentPod): Promise<void> {
    for (const instance of instances) {
      const present = held.get(instance.service.ID)?.service;
      const service = withAdopted(instance.service, present);
      if (isRegistered(service, present, Object.values(checks))) continue;
      // A namesake from another namespace would inherit its check.
      if ((claims.holderOf(service.ID) ?? key) !== key) await deregister(client, service.ID);
      await client.put('agent/service/register', registrationOf(service, check));
      if (!service.Proxy) await updateCheck(client, check);
    }
  }
}
