import { splitAddress, WATCHERS_NEEDED } from '@muster/domain/peers';
import { ok, warning, type Finding } from './finding.ts';

const CHECK = 'dead-hosts';
const MOST_NAMED = 3;

export interface AgentFacts {
  readonly metadata: Readonly<{ namespace: string; name: string }>;
  readonly status: Partial<Record<'detection' | 'detectionReason' | 'peerAddress' | 'peerProblem', string>>;
}

function nameSome(agents: readonly AgentFacts[]): string {
  const names = agents.slice(0, MOST_NAMED).map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
  return names.join(', ') + (agents.length > MOST_NAMED ? ` and ${agents.length - MOST_NAMED} more` : '');
}

/** It warns only of agents that want to be watched, in a fleet that has the hosts for it. */
export function evaluateDetection(agents: readonly AgentFacts[]): Finding {
  const onLease = agents.filter(({ status }) => status.detection !== 'peers');
  const watched = `${agents.length - onLease.length} of ${agents.length} agents are watched by other hosts`;
  if (onLease.length === 0) return ok(CHECK, watched);
  const message = `${watched}; only the lease covers ${nameSome(onLease)}`;
  const hosts = new Set(
    agents.flatMap(({ status }) => (status.peerAddress ? splitAddress(status.peerAddress).ip : [])),
  );
  const hasEnough = hosts.size + agents.filter(({ status }) => status.peerProblem).length > WATCHERS_NEEDED;
  if (!hasEnough) return ok(CHECK, `${message}, as watching takes ${WATCHERS_NEEDED + 1} hosts`);
  const hindered = onLease.find(({ status }) => [status.peerAddress, status.peerProblem].some(Boolean));
  if (!hindered) return ok(CHECK, message);
  const cure = `${nameSome([hindered])}: ${hindered.status.detectionReason ?? ''}. "muster get agents -A -o wide" has each reason`;
  return warning(CHECK, message, cure);
}
