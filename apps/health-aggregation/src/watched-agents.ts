import { kinds, namesIn, watchedAgentSubject } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { inSlices, WorkQueue } from '@muster/platform/runtime';
import { compact } from '@muster/platform/store';
import type { View } from './view.ts';

/** A loss waits, since it takes some heartbeats for new peers to meet, and for a new leader to hear of the old ones. */
const DELAY_MS = { gain: 250, loss: 6 * SECOND };

/** Stores which agents are watched, for people to see. It gives the function to call when that may have changed. */
export function keepWatchedAgents(
  term: Term,
  { watchedAgents }: View,
  isWatched: (agent: string) => boolean,
): (agent: string) => void {
  const queue = new WorkQueue(term, 'watched-agents', async (agent) => {
    const { namespace, name } = namesIn(agent);
    const record = isWatched(agent) ? { namespace, name } : undefined;
    await watchedAgents.update(watchedAgentSubject(namespace, name), () => record);
  });
  function note(agent: string): void {
    const { namespace, name } = namesIn(agent);
    const isStored = watchedAgents.has(watchedAgentSubject(namespace, name));
    if (isWatched(agent) === isStored) queue.callOff(agent);
    else queue.addSoon(agent, isStored ? DELAY_MS.loss : DELAY_MS.gain);
  }
  const noteRecord = (key: string): void => note(kinds.Agent.key(namesIn(key).namespace, namesIn(key).name));
  watchedAgents.changes.on(term.scope, ({ key }) => noteRecord(key));
  // Later, as `isWatched` is not to be asked before this has returned.
  queueMicrotask(() => void inSlices(term.scope, watchedAgents.keys(), noteRecord));
  compact(term, watchedAgents);
  return note;
}
