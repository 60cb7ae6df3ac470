import { AgentLimiter } from '@muster/agent/server';
import { agentCalls, apiCalls, kinds } from '@muster/contracts';
import { formatDuration, MusterError } from '@muster/contracts/core';
import { AGENT_LIMITS, keepSecrets } from '@muster/domain/model';
import { lead } from '@muster/platform/election';
import { Bus, busSettings } from '@muster/platform/nats';
import { defineService, duration, networkList, setting } from '@muster/platform/runtime';
import { purgeEnded, serveResources, Store } from '@muster/platform/store';
import { admitDeclared, refuseWhileInUse } from './admission.ts';
import { keepGroupStatus } from './group-status.ts';
import { Registrar } from './registrar.ts';
import type { Timing } from './sessions.ts';
import { openView } from './view.ts';

/** Against an agent's limit, this many claims count as one more hello. */
const CLAIMS_PER_HELLO = 200;

export const registration = defineService({
  name: 'registration',
  endpointPort: 7401,
  heap: 'tight',
  settings: {
    ...busSettings,
    heartbeatInterval: setting(duration, 'how often each agent sends a heartbeat', '2s'),
    lease: setting(duration, 'how long an agent may be silent before its workloads are unknown', '10s'),
    peerNetworks: setting(
      networkList,
      'where an agent may advertise an address other than the one that NATS sees it at',
    ),
  },
  start(context, settings) {
    const timing = checkTiming(settings.heartbeatInterval, settings.lease);
    const store = new Store(Bus.forService(context, settings), { packed: true });
    const view = openView(store);
    context.metrics.gauge(context.scope, 'registered_workloads', 'Workloads on the roll', () => view.workloads.size);

    lead(store, (term) => {
      const registrar = new Registrar(term, view, timing, settings.peerNetworks);
      const hellos = new AgentLimiter(term, 'hellos', AGENT_LIMITS.hellos);
      term.handle(agentCalls.hello, (hello, agent) =>
        hellos.pass(agent, 1 + Math.min(hello.claims.length, AGENT_LIMITS.workloads) / CLAIMS_PER_HELLO, () =>
          registrar.hello(agent, hello),
        ),
      );
      const leaves = new AgentLimiter(term, 'leaves', AGENT_LIMITS.hellos);
      term.handle(agentCalls.leave, ({ instance }, agent) =>
        leaves.pass(agent, 1, () => registrar.dismiss(agent, instance)).then(() => ({})),
      );
      term.handle(apiCalls.release, (release) => registrar.release(release).then(() => ({})));
      term.handle(apiCalls.pingRegistration, () => {
        if (registrar.isBehind) throw new MusterError('unavailable', "registration has agents' hellos to work off");
        return {};
      });
      serveResources(term, kinds.Workload, view.workloads, {
        complete: keepSecrets,
        admit: (next, current) => admitDeclared(view, next, current, term.clock.now()),
      });
      serveResources(term, kinds.WorkloadGroup, view.groups, {
        complete: keepSecrets,
        beforeDelete: (group, { force }) => (force ? Promise.resolve() : refuseWhileInUse(view, group)),
      });
      serveResources(term, kinds.Agent, view.agents, {
        isUnowned: () => true,
        beforeDelete: async ({ metadata }, { dryRun }) => (dryRun ? undefined : registrar.dismiss(metadata)),
      });
      purgeEnded(term, view.exportProblems);
      keepGroupStatus(term, view, registrar.uptake);
    });
    return undefined;
  },
});

function checkTiming(heartbeatMs: number, leaseMs: number): Timing {
  if (heartbeatMs < 10 || leaseMs > 2 ** 31) {
    throw new MusterError('usage', '--heartbeat-interval must be 10ms or more, and --lease 596h or less');
  }
  if (leaseMs < 3 * heartbeatMs) {
    throw new MusterError(
      'usage',
      `a --lease of ${formatDuration(leaseMs)} is shorter than three heartbeats of ${formatDuration(heartbeatMs)}; ` +
        `raise it to ${formatDuration(3 * heartbeatMs)} or more, or lower --heartbeat-interval`,
    );
  }
  return { heartbeatMs: Math.round(heartbeatMs), leaseMs: Math.round(leaseMs) };
}
