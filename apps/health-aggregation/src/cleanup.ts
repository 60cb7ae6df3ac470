import { agentKeyOf } from '@muster/agent/server';
import { apiCalls, kinds, namesIn, type Workload } from '@muster/contracts';
import { agentManager, SECOND, tryParseDuration } from '@muster/contracts/core';
import { cleanupWaitOf, traitsOf } from '@muster/domain/health';
import { findCondition } from '@muster/domain/model';
import { termsOf } from '@muster/domain/remediation';
import type { Term } from '@muster/platform/election';
import { call } from '@muster/platform/nats';
import { inSlices, WorkQueue } from '@muster/platform/runtime';
import type { AgentLeases } from './leases.ts';
import { isRunning } from './ping.ts';
import { Rivals } from './rivals.ts';
import { eventKeyOf, type View } from './view.ts';

const PING_MS = SECOND;
/** A wave of edits of policies costs one look at the agents. */
const MERGE_MS = SECOND;

/** Asks registration to clean up after agents whose leases ran out. It is decided here, where the doubts are known. */
export function cleanUpAfterAgents(term: Term, view: View, leases: AgentLeases, defaultMs: number): void {
  const { now } = leases;
  const startedAt = term.clock.now();
  const rivals = new Rivals(view, leases);
  /** Cleanup must not hide a failure from a policy, which would then neither count nor repair it. */
  function policyTimeoutOf(workload: Workload): number | undefined {
    const policies = [...view.policySelectors.matching(traitsOf(workload))].flatMap(
      (key) => view.policies.get(key) ?? [],
    );
    if (policies.length === 0) return undefined;
    // A declared workload would stay, and look to the policy like one that has never started.
    if (!workload.status.managedBy.startsWith(agentManager(''))) return Infinity;
    const timeouts = policies.flatMap(({ spec }) => termsOf(spec).rules.map(({ timeoutMs }) => timeoutMs));
    return Math.max(0, ...timeouts.filter(Number.isFinite));
  }

  /** Otherwise a leader that changes daily would never clean up. */
  function lostBeforeTermMs(workload: Workload): number {
    const connected = findCondition(view.events.get(eventKeyOf(workload))?.conditions ?? [], 'Connected');
    return connected?.status === 'False' ? Math.max(0, startedAt - Date.parse(connected.since)) : 0;
  }

  async function cleanUp(key: string): Promise<number | undefined> {
    const lease = leases.get(key);
    if (lease?.expiredAt === undefined) return undefined;
    leases.holdIfMassSilence(key);
    if (leases.isHeld(key)) return undefined;

    const listenedMs = now() - lease.expiredAt;
    const waitOf = (workload: Workload): number =>
      cleanupWaitOf({
        ownMs: tryParseDuration(workload.spec.cleanupAfter),
        defaultMs,
        isWanted: rivals.isWanted(kinds.Workload.keyOf(workload)),
        policyTimeoutMs: policyTimeoutOf(workload),
        listenedMs,
        earlierMs: lostBeforeTermMs(workload),
      });
    const attached = view.attachments.of(key);
    const due = attached.filter((workload) => waitOf(workload) <= 0).map(({ metadata }) => metadata.name);
    const waits = attached.map(waitOf).filter((ms) => ms > 0 && ms < Infinity);
    // With no workload left, this clears away the agent's own record.
    if (due.length > 0 || attached.length === 0) {
      const { namespace, name: agent } = namesIn(key);
      if (await isRunning(term.bus, lease, { to: { namespace, name: agent }, timeoutMs: PING_MS, now })) return SECOND;
      // The ping may have taken a while, or have been lost with this replica's own link.
      if (!term.isLeading() || leases.get(key) !== lease || leases.isHeld(key)) return SECOND;
      await call(term.bus, apiCalls.release, { namespace, agent, session: lease.session, workloads: due });
    }
    return waits.length > 0 ? Math.min(...waits) : undefined;
  }
  const queue = new WorkQueue(term, 'cleanup', cleanUp, undefined, (key) => view.attachments.keysOf(key).size);

  const review = (key: string | undefined): void => {
    if (key !== undefined && leases.get(key)?.expiredAt !== undefined) queue.add(key);
  };
  leases.losses.on(term.scope, review);
  view.workloads.changes.on(term.scope, ({ previous }) => review(previous && agentKeyOf(previous)));
  const sweeps = new WorkQueue(term, 'cleanup-sweeps', () => inSlices(term.scope, view.agents.keys(), review));
  view.policies.changes.on(term.scope, ({ previous, current }) => {
    if (previous && previous.metadata.generation !== current?.metadata.generation) sweeps.addSoon('', MERGE_MS);
  });
  rivals.changes.on(term.scope, (key) => {
    const workload = view.workloads.get(key);
    review(workload && agentKeyOf(workload));
  });
  rivals.follow(term);
  sweeps.add('');
}
