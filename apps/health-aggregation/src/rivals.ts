import { kinds, type Agent } from '@muster/contracts';
import type { Term } from '@muster/platform/election';
import { Emitter, inSlices, SecondaryIndex } from '@muster/platform/runtime';
import type { AgentLeases } from './leases.ts';
import type { View } from './view.ts';

/** Knows which workloads another agent than their own wants to register, as a host's replacement does. */
export class Rivals {
  /** Fires with the key of a workload that has got a rival. */
  readonly changes = new Emitter<string>();
  /** By agent: the keys of others' workloads that it claims. */
  readonly #wanted = new Map<string, readonly string[]>();
  readonly #byWorkload = new SecondaryIndex<readonly string[]>(
    (keys) => keys,
    (key) => this.#wanted.get(key),
  );

  constructor(
    private readonly view: View,
    private readonly leases: AgentLeases,
  ) {}

  follow({ scope }: Term): void {
    this.view.agents.changes.on(scope, ({ key, current }) => this.#note(key, current));
    void inSlices(scope, this.view.agents.keys(), (key) => this.#note(key, this.view.agents.get(key)));
  }

  /** Whether a running agent waits for the name. */
  isWanted(workloadKey: string): boolean {
    return [...this.#byWorkload.keys(workloadKey)].some((key) => this.leases.linkTo(key).state === 'live');
  }

  #note(agentKey: string, agent: Agent | undefined): void {
    const own = this.view.attachments.keysOf(agentKey);
    const wanted = (agent?.spec.claims ?? [])
      .flatMap(({ name, declared }) => (declared ? [] : kinds.Workload.key(agent?.metadata.namespace ?? '', name)))
      .filter((key) => !own.has(key) && this.view.workloads.has(key));
    this.#byWorkload.move(agentKey, this.#wanted.get(agentKey), wanted);
    if (wanted.length > 0) this.#wanted.set(agentKey, wanted);
    else this.#wanted.delete(agentKey);
    for (const key of wanted) this.changes.emit(key);
  }
}
