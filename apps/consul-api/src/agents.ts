import { agentCalls, ConsulAnswer, identityTokens, type ConsulRead, type Identity } from '@muster/contracts';
import { MINUTE, MusterError } from '@muster/contracts/core';
import { ConsulError, readTarget } from '@muster/domain/consul/api';
import { AGENT_LIMITS, ANYONE, type Caller } from '@muster/domain/model';
import { handle, type Bus } from '@muster/platform/nats';
import type { Callers } from '@muster/views/callers';
import type { Reads } from './reads.ts';

const readerOf = ({ namespace, name }: Identity): Caller => ({
  ...ANYONE,
  name: `agent/${name}`,
  role: 'reader',
  namespaces: [namespace],
});

/** Answers the reads that agents pass on. Every replica does, so the loss of one delays nobody. */
export function serveAgents(bus: Bus, callers: Callers, reads: Reads): void {
  const underWay = new Map<string, number>();

  const answer = async ({ url, token, waitMs, willRepeat }: ConsulRead, agent: Identity): Promise<ConsulAnswer> => {
    const identify = (): Caller =>
      token === '' && callers.needsTokens ? readerOf(agent) : callers.holderOf(token, '');
    try {
      const read = { target: readTarget(url), identify, namespace: agent.namespace, waitMs: Math.min(waitMs, MINUTE) };
      const { body, headers, isUnchanged } = await reads.answer(read);
      return ConsulAnswer.create({ status: 200, headers, body: isUnchanged && willRepeat ? undefined : body?.gzipped });
    } catch (error) {
      if (error instanceof ConsulError)
        return ConsulAnswer.create({ status: error.status, body: Buffer.from(error.message) });
      throw error;
    }
  };

  const count = (agent: string, step: number): void => {
    const total = (underWay.get(agent) ?? 0) + step;
    if (total === 0) underWay.delete(agent);
    else underWay.set(agent, total);
  };

  const answerWithinLimit = (read: ConsulRead, agent: Identity): Promise<ConsulAnswer> => {
    const key = identityTokens(agent);
    if ((underWay.get(key) ?? 0) >= AGENT_LIMITS.consulReads) {
      const cure = "point some clients at consul-api's own port";
      throw new MusterError('unavailable', `this agent has ${AGENT_LIMITS.consulReads} reads under way; ${cure}`);
    }
    count(key, 1);
    return answer(read, agent).finally(() => count(key, -1));
  };

  // The first answer counts, so a replica that is behind leaves it to the others.
  handle(
    bus,
    bus.context.scope,
    agentCalls.readConsul,
    answerWithinLimit,
    () => callers.table.watch.loaded && reads.isInStep,
  );
}
