import { kinds, namesIn, watchedAgents, watchedAgentSubject, type Agent, type WatchedAgent } from '@muster/contracts';
import type { Store, Table } from '@muster/platform/store';
import { ResourceView, type Entry } from './resources.ts';

function whyUnwatched({ status: { peerAddress, peerProblem } }: Agent): string {
  if (peerProblem !== '') return peerProblem;
  if (peerAddress === '') return 'it advertises no address: it has --lease-only, is of 0.1.0, or runs in a program';
  return `fewer than two other hosts reach it at ${peerAddress}; open that port to them, for UDP and TCP`;
}

/** Agents, each with what would show that its host has died. */
export class AgentView extends ResourceView<Agent> {
  readonly #watched: Table<WatchedAgent>;

  constructor(store: Store) {
    super(store, kinds.Agent);
    this.#watched = store.table(watchedAgents);
    this.#watched.changes.on(store.bus.context.scope, ({ key }) => {
      const { namespace, name } = namesIn(key);
      if (!this.feed.isIdle) this.republish(this.table.get(this.kind.key(namespace, name)));
    });
  }

  override entryOf(agent: Agent, version: string | undefined): Entry<Agent> {
    const isWatched = this.#watched.has(watchedAgentSubject(agent.metadata.namespace, agent.metadata.name));
    const joined = isWatched ? { detection: 'peers' } : { detection: 'lease', detectionReason: whyUnwatched(agent) };
    return { ...super.entryOf(agent, version), joined };
  }
}
