import type { Reporter } from '@muster/agent/session';
import type { CheckResult, Claim } from '@muster/contracts';
import { describeCheck, maintenanceCheck, type Check, type Instance } from '@muster/domain/consul/api';
import { mergeChecks } from '@muster/domain/model';
import type { Bus } from '@muster/platform/nats';
import type { AgentConfig } from '../config/load.ts';
import type { Monitors } from '../monitors.ts';

/** What Consul's API needs of the agent. */
export interface LocalAgent {
  readonly bus: Bus;
  readonly config: AgentConfig;
  readonly monitors: Monitors;
  readonly reporter: Reporter;
  /** Takes up what has been registered. */
  reconfigure(): void;
  setTtl(workload: string, result: CheckResult): Promise<void>;
}

/** One of the agent's workloads, as it stands on this host. */
export type LocalInstance = Instance & Readonly<{ results: readonly CheckResult[] }>;

function instanceOf({ monitors }: LocalAgent, { name, labels, group, declared, spec: own }: Claim): LocalInstance {
  const spec = (declared || group !== '' ? monitors.specOf(name) : undefined) ?? own;
  const known = monitors.resultsOf(name);
  const results = mergeChecks(spec.checks, own.checks).map(
    (check) =>
      known.find((result) => result.name === check.name) ?? { name: check.name, status: 'pending', message: '' },
  );
  return { ...spec, workload: name, labels, weight: spec.weight ?? 1, results };
}

export const localInstances = (agent: LocalAgent): LocalInstance[] =>
  agent.config.claims.map((claim) => instanceOf(agent, claim));

export function localChecks(agent: LocalAgent, instance: LocalInstance): Check[] {
  const node = agent.bus.identity.name;
  const reason = instance.consul?.maintenance;
  const checks = instance.results.map((result) => describeCheck(node, instance, result));
  return reason === undefined ? checks : [...checks, maintenanceCheck(node, instance, reason)];
}
