import { excessOf } from '@muster/agent/server';
import { Agent, type AgentStatus, type Hello, type Identity, type Session, type Token } from '@muster/contracts';
import { agentManager, isDnsSubdomain, MusterError } from '@muster/contracts/core';
import { isLaterSession, isSameSession } from '@muster/domain/model';
import { nextVersion } from '@muster/platform/store';

export interface Timing {
  readonly heartbeatMs: number;
  readonly leaseMs: number;
}

export interface HelloFacts {
  readonly identity: Identity;
  readonly hello: Hello;
  readonly current: Agent | undefined;
  /** Called only if a new session is due. */
  readonly nextSession: () => Session;
  readonly timing: Timing;
  readonly zone: string;
  readonly peering: Pick<AgentStatus, 'peerAddress' | 'peerProblem'>;
  /** The store's. A session that came back from a backup has another, and cannot go on. */
  readonly epoch: string;
  readonly now: number;
}

/** Throws unless the hello is within the limits, and every name in it is fit for a subject. */
export function checkHello({ claims }: Hello): void {
  const excess = excessOf(claims);
  if (excess !== undefined) throw new MusterError('invalid', excess);
  const seen = new Set<string>();
  for (const { name, group } of claims) {
    const wrong = [name, ...(group === '' ? [] : [group])].find((text) => !isDnsSubdomain(text));
    if (wrong !== undefined) {
      const cure = 'use lower-case letters, digits, "-" and "."';
      throw new MusterError('invalid', `${JSON.stringify(wrong)} is no valid name; ${cure}`);
    }
    if (seen.has(name)) throw new MusterError('invalid', `two workloads are named ${name}; rename one`);
    seen.add(name);
  }
}

/** An agent with a credential is what its join token says, and takes no workload from its owner. */
export function applyCredential(hello: Hello, credential: Token | undefined): Hello {
  if (!credential) return hello;
  const claims = hello.claims.map((claim) => ({ ...claim, takeOver: false }));
  return { ...hello, claims, serviceAccount: credential.serviceAccount || 'default' };
}

/** Whether this very process has been given a session that it has not heard of: its welcome was late or lost. */
export const hasMissedWelcome = ({ session, instance }: AgentStatus, hello: Hello): boolean =>
  instance === hello.instance && !isSameSession(session, hello.previous) && !isLaterSession(hello.previous, session);

/** After a missed welcome, a new session would have every workload written again, just when the store is slow. */
const canResume = (held: AgentStatus, hello: Hello): boolean =>
  isSameSession(held.session, hello.previous) ? !hello.renew : hasMissedWelcome(held, hello);

/** The agent's record after a hello. Throws if another process has taken its name. */
export function evaluateHello(facts: HelloFacts): Agent {
  const { identity, hello, current, nextSession, timing, zone, peering, epoch, now } = facts;
  const { instance, previous, claims, serviceAccount, version, refusesRemoteExec } = hello;
  const held = current?.status;
  if (previous && held?.instance !== instance && isLaterSession(held?.session, previous)) {
    const title = `${identity.namespace}/${identity.name}`;
    throw new MusterError('superseded', `another agent has said hello as ${title}; give each agent a name of its own`);
  }
  const session = held?.session.epoch === epoch && canResume(held, hello) ? held.session : nextSession();
  const status = { managedBy: agentManager(identity.name), session, instance, version, zone, ...timing, ...peering };
  return nextVersion(
    Agent.create({ metadata: identity, spec: { claims, serviceAccount, refusesRemoteExec }, status }),
    current,
    now,
  );
}
