import { keepCheck, type AgentCheck } from '../agents/agent-check.ts';
import { agentProblem, Agents } from '../agents/agents.ts';
import type { Bridge } from '../bridge.ts';
import type { Verdict } from '../verdict.ts';

/** The legacy path: keeps each legacy pod's check on the agent of its node. It registers and removes no service. */
export function keepLegacyChecks(bridge: Bridge): void {
  const agents: Agents<AgentCheck> = new Agents(bridge, {
    name: 'consul-legacy-agents',
    pick: ({ legacyCheck }) => legacyCheck,
    async visit(client, hostIp) {
      if (agents.wanted.of(hostIp).size === 0) return true;
      const present = await client.get<Record<string, Verdict>>('agent/checks');
      const problemOf = (error: unknown): string => agentProblem(error, hostIp, 'the check of this legacy pod');
      const problems = await Promise.all(
        [...agents.wanted.of(hostIp)].map(async ([key, check]) => {
          const problem = await keepCheck(client, check, present[check.id]).then(() => undefined, problemOf);
          bridge.problems.set(key, problem);
          return problem;
        }),
      );
      // Until its sidecar has registered the service, the agent refuses the check, and the service counts as passing.
      return !problems.some(Boolean);
    },
  });
}
