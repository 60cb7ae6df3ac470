import type { Claim } from '@muster/contracts';
import { readSettings, type Flags } from '@muster/platform/runtime';
import { readConfig } from './config/load.ts';
import { agentSettings } from './settings.ts';

function describe({ name, group, declared, spec }: Claim): string {
  const origin = declared ? 'declared' : group === '' ? 'described here' : `from the group ${group}`;
  const checks = spec.checks.map((check) => check.name).join(', ');
  return `  ${name}: ${origin}${checks === '' ? '' : `; checks ${checks}`}`;
}

/** Says what the agent would report for, or throws what is wrong. It needs no bus and runs no check. */
export async function validateAgent(flags: Flags): Promise<string> {
  const { bus, claims, warnings } = await readConfig(readSettings(agentSettings, flags));
  const workloads = claims.length === 1 ? '1 workload' : `${claims.length} workloads`;
  const summary = `The configuration is valid: the agent ${bus.identity.namespace}/${bus.identity.name} has ${workloads}.`;
  return [...warnings.map((warning) => `warning: ${warning}`), summary, ...claims.map(describe)].join('\n');
}
