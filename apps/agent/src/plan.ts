import type { Plan, Probe } from '@muster/agent/probes';
import type { Placement } from '@muster/agent/session';
import type { Check, Claim } from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import { mergeChecks } from '@muster/domain/model';
import type { AgentConfig } from './config/load.ts';

const refuseToRun: Probe = () =>
  Promise.resolve({
    status: 'failing',
    message: "not run: the command is not from the agent's own file, which does not say allowRemoteExec: true",
  });

/**
 * What to run for a workload. `claim` is what the file says now, and it applies at once; the placement may answer an
 * earlier claim. The control plane's copy of a check from the file is never run.
 */
export function planOf(
  claim: Claim,
  { claim: answered, assignment: { spec } }: Placement,
  { allowRemoteExec, probesLoopback }: Pick<AgentConfig, 'allowRemoteExec' | 'probesLoopback'>,
): Plan {
  const ownNames = new Set([...claim.spec.checks, ...answered.spec.checks].map(({ name }) => name));
  const remote = spec.checks.filter(({ name }) => !ownNames.has(name));
  const refused = remote.filter(({ exec }) => exec !== undefined && !allowRemoteExec);
  // Waiting would not change a refusal.
  const failAtOnce = (check: Check): Check => ({ ...check, initialDelaySeconds: 0, failureThreshold: 1 });
  // After a take-over the manifest says where traffic goes, whatever the file says.
  const [weaker, stronger] = isSame(claim.spec, answered.spec) ? [claim.spec, spec] : [spec, claim.spec];
  return {
    address: probesLoopback ? '' : stronger.address || weaker.address,
    ports: { ...weaker.ports, ...stronger.ports },
    checks: mergeChecks(remote, [...refused.map(failAtOnce), ...claim.spec.checks]),
    probes: new Map(refused.map(({ name }) => [name, refuseToRun])),
  };
}
