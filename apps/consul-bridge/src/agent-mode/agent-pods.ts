import { messageOf, SECOND } from '@muster/contracts/core';
import { keepCheck, updateCheck } from '../agents/agent-check.ts';
import { Agents, type AgentParts } from '../agents/agents.ts';
import { Claims, type Ownership } from '../catalog/claims.ts';
import { heldOf, type Check, type Held, type Service, type StoredService } from '../catalog/entries.ts';
import { isOwn, originOf } from '../catalog/marks.ts';
import { Orphans } from '../catalog/orphans.ts';
import { ConsulRefusal, type ConsulClient } from '../consul/client.ts';
import { isRegistered, registrationOf, type AgentPod } from './agent-pod.ts';
import { Sweep } from './sweep.ts';

const RETRY_MS = SECOND;

type Options = Ownership & Readonly<{ managedPods: string; orphanGrace: number }>;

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

  constructor(
    private readonly parts: AgentParts,
    servers: ConsulClient,
    private readonly options: Options,
  ) {
    const { term, exports } = parts;
    const isInAgentMode = options.managedPods === 'agent';
    this.#agents = new Agents(parts, {
      name: 'consul-pod-agents',
      pick: ({ agentPod }) => agentPod,
      visit: (client, hostIp) =>
        this.#visit(client, hostIp).catch((error: unknown) => {
          this.#sweep.request();
          throw error;
        }),
    });
    this.#orphans = new Orphans(term, exports, options.orphanGrace, this.#agents.queue);
    this.#sweep = new Sweep(term, servers, {
      cluster: options.cluster,
      auditInterval: parts.options.auditInterval,
      isLasting: isInAgentMode,
      // Whoever may write one node can put any address in the catalog, so by default the token goes to none of those.
      hostOf: (service, listed) => (isInAgentMode ? listed : exports.get(originOf(service)?.key ?? '')?.hostIp),
      isStray: (service) => this.#isStray(service),
      mayRemove: (hostIp, service) => this.#orphans.mayRemove(hostIp, service),
      visit: (hostIp) => this.#agents.queue.add(hostIp),
    });
  }

  /** Not told by the host's IP, since an agent may have several addresses. A pod never moves, so its uid tells. */
  #isStray(service: Service): boolean {
    if (!isOwn(service, this.options.cluster)) return false;
    const { instances = [] } = this.parts.exports.get(originOf(service)?.key ?? '')?.agentPod ?? {};
    return !instances.some(
      ({ service: { ID, Meta } }) => ID === service.ID && Meta['pod-uid'] === service.Meta['pod-uid'],
    );
  }

  async #visit(client: ConsulClient, hostIp: string): Promise<number | undefined> {
    const [services, checks] = await Promise.all([
      client.get<Record<string, StoredService>>('agent/services'),
      client.get<Record<string, Check>>('agent/checks'),
    ]);
    const held = new Map(Object.values(services).map((each) => [each.ID, heldOf(each, [])]));
    const ended = [...held.values()].filter(
      ({ service }) => this.#isStray(service) && this.#orphans.mayRemove(hostIp, service),
    );
    await Promise.all(
      ended.map(({ service: { ID } }) =>
        deregister(client, ID).then(
          () => held.delete(ID),
          () => this.#sweep.request(),
        ),
      ),
    );

    const pods = this.#agents.wanted.of(hostIp);
    const visit = { client, held, checks, claims: new Claims(held, pods, this.options) };
    const outcomes = await Promise.all([...pods].map(([key, pod]) => this.#keep(visit, key, pod)));
    return outcomes.includes(false) ? RETRY_MS : undefined;
  }

  /** False if the agent did not answer. What it refuses is tried again at the next audit. */
  async #keep(visit: Visit, key: string, pod: AgentPod): Promise<boolean> {
    const { client, checks, claims } = visit;
    const { check, hostIp } = pod;
    let problem = claims.clashOf(key, pod) ?? pod.flaw;
    let isAnswered = true;
    const note = (error: unknown): void => {
      isAnswered &&= error instanceof ConsulRefusal;
      problem ??=
        error instanceof ConsulRefusal ? `the agent at ${hostIp} refused it: ${error.reason}` : messageOf(error);
    };
    // The check comes first, so that services which cannot be written leave no failed instance passing.
    if (claims.holderOf(check.serviceId) === key) await keepCheck(client, check, checks[check.id]).catch(note);
    if (problem === undefined) await this.#register(visit, key, pod).catch(note);
    this.parts.problems.set(key, problem);
    return isAnswered;
  }

  async #register({ client, held, checks, claims }: Visit, key: string, { instances, check }: AgentPod): Promise<void> {
    for (const { service } of instances) {
      if (isRegistered(service, held.get(service.ID)?.service, Object.values(checks))) continue;
      // A namesake from another namespace would inherit its check.
      if ((claims.holderOf(service.ID) ?? key) !== key) await deregister(client, service.ID);
      await client.put('agent/service/register', registrationOf(service, check));
      if (!service.Proxy) await updateCheck(client, check);
    }
  }
}
