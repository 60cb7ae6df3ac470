import { AgentLimiter, AgentQueue } from '@muster/agent/server';
import {
  agentCalls,
  apiCalls,
  commands,
  Directive,
  kinds,
  type Agent,
  type CheckResult,
  type Draft,
  type Heartbeat,
  type Identity,
  type Report,
  type Workload,
} from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import type { News } from '@muster/domain/health';
import { AGENT_LIMITS, findCondition, isSameSession, MASS_SILENCE } from '@muster/domain/model';
import type { PeerGraph } from '@muster/domain/peers';
import type { Term } from '@muster/platform/election';
import { tell } from '@muster/platform/nats';
import { inSlices, RateLimiter } from '@muster/platform/runtime';
import type { JournalWriter } from '@muster/platform/store';
import type { AgentLeases, Lease } from './leases.ts';
import type { Publisher } from './publisher.ts';
import { eventKeyOf, type View } from './view.ts';

const STORED = Promise.resolve({});

const keyOf = ({ namespace, name }: Identity): string => kinds.Agent.key(namespace, name);

/** Gives every agent's record a lease. A session that an earlier leader found expired stays so. */
export function trackAgents(term: Term, view: View, leases: AgentLeases): Promise<void> {
  const storedExpiry = (key: string, { status }: Agent): { held: boolean } | undefined => {
    const expired = view.expiredByAgent
      .values(key)
      .filter(({ expiredSession }) => isSameSession(expiredSession, status.session));
    if (expired.length === 0) return undefined;
    return { held: expired.some(({ conditions }) => findCondition(conditions, 'Connected')?.reason === MASS_SILENCE) };
  };
  const track = (key: string): void => {
    const agent = view.agents.get(key);
    if (agent) leases.track(key, agent.status, storedExpiry(key, agent));
    else leases.forget(key);
  };
  view.agents.changes.on(term.scope, ({ key }) => track(key));
  return inSlices(term.scope, view.agents.keys(), track);
}

/** Takes in heartbeats and reports. */
export function listenToAgents(
  term: Term,
  view: View,
  journal: JournalWriter,
  leases: AgentLeases,
  publisher: Publisher,
  peers: PeerGraph,
): void {
  const reports = term.metrics.counter('reports_received_total', 'Reports taken in from agents');
  const limiter = new AgentLimiter(term, 'reports', AGENT_LIMITS.reports);
  const completeReports = new AgentQueue(term, 'complete-reports');
  const directives = new RateLimiter(term.scope, AGENT_LIMITS.heartbeats);

  function direct(key: string, agent: Identity, directive: Draft<Directive>): void {
    if (directives.take(key)) tell(term.bus, commands.directive, Directive.create(directive), agent);
  }

  /** What the agent must do, if anything. */
  function hear(
    key: string,
    lease: Lease | undefined,
    { assignmentChecksum, sequence }: Heartbeat,
  ): string | undefined {
    // Until its first report is acknowledged, the session may be newer than this view. That report will settle it.
    if (!lease) return sequence === 0 ? undefined : 'renew';
    leases.hear(key, lease);
    if (sequence === 0) return undefined;
    if (assignmentChecksum !== view.attachments.checksumOf(key)) return 'refresh';
    if (lease.unreachableBy) return 'resend';
    if (sequence <= lease.stored || sequence < lease.complete) return undefined;
    return lease.stored === 0 && (lease.isInherited ??= isInStore(key)) ? undefined : 'resend';
  }

  function takeHeartbeat(key: string, agent: Identity, heartbeat: Heartbeat): object {
    const { session } = heartbeat;
    if (session.epoch === '') leases.hearWaiting(key);
    const lease = leases.live(key, session);
    const action = hear(key, lease, heartbeat);
    if (action !== undefined) direct(key, agent, { session, action });
    const assignment = lease && peers.hear(key, heartbeat);
    if (assignment) direct(key, agent, { session, action: 'watch', ...assignment });
    return {};
  }

  /** An earlier leader acknowledged only what was stored, so an agent need not repeat it unless the store has lost it. */
  function isInStore(agentKey: string): boolean {
    const isReported = (workload: Workload): boolean =>
      findCondition(view.events.get(eventKeyOf(workload))?.conditions ?? [], 'Connected')?.status === 'True';
    return !view.events.watch.wasReplaced && view.attachments.of(agentKey).every(isReported);
  }

  function requireLease(key: string, { namespace, name }: Identity, { session }: Report): Lease {
    const lease = leases.live(key, session);
    if (lease) return lease;
    throw new MusterError('session-ended', `the session of ${namespace}/${name} is over; say hello again`);
  }

  /** Settles once the events that the report causes are stored, from those of this workload in it on. */
  function publish(key: string, agent: Identity, report: Report, from = 0): Promise<unknown> {
    const next = from + AGENT_LIMITS.workloadsPerBatch;
    const newsOf = ({ status }: Workload, results: readonly CheckResult[]): News =>
      requireLease(key, agent, report).received === report.sequence &&
      status.agent === agent.name &&
      isSameSession(status.session, report.session)
        ? { report: results }
        : {};
    const successors: (() => Promise<void>)[] = [];
    for (const { name, results } of report.workloads.slice(from, next)) {
      const workload = view.workloads.get(kinds.Workload.key(agent.namespace, name));
      if (!workload) continue;
      const eventKey = eventKeyOf(workload);
      if (!publisher.step(eventKey, workload, newsOf(workload, results)))
        successors.push(() => publisher.publish(eventKey, (latest) => newsOf(latest, results)));
    }
    const stored =
      successors.length === 0 ? journal.stored() : Promise.all([journal.stored(), ...successors.map((go) => go())]);
    return next < report.workloads.length ? stored.then(() => publish(key, agent, report, next)) : stored;
  }

  /** It has no `await`, whose state would stay in memory for each report that waits for the journal. */
  function store(key: string, agent: Identity, report: Report): Promise<object> {
    const { session, sequence, position, complete } = report;
    const { watch } = view.agents;
    if (watch.position < position && watch.epoch === session.epoch)
      return watch.reach(position).then(() => store(key, agent, report));
    const lease = requireLease(key, agent, report);
    if (sequence < lease.received) return STORED;
    lease.received = sequence;
    leases.hear(key, lease);
    reports.inc();
    // The agent sends a report again if the answer is late.
    if (sequence <= lease.stored) return STORED;

    if (complete) [lease.complete, lease.unreachableBy] = [sequence, undefined];
    else if (lease.unreachableBy) direct(key, agent, { session, action: 'resend' });
    const stored = complete
      ? completeReports.run(agent, report.workloads.length, () => publish(key, agent, report))
      : publish(key, agent, report);
    return stored.then(() => {
      if (complete || sequence === lease.stored + 1) lease.stored = Math.max(lease.stored, sequence);
      return {};
    });
  }

  term.handle(apiCalls.lease, (agent) => ({
    live: ['live', 'unreachable'].includes(leases.linkTo(keyOf(agent)).state),
  }));
  term.handle(agentCalls.heartbeat, (heartbeat, agent) => takeHeartbeat(keyOf(agent), agent, heartbeat));
  term.handle(agentCalls.report, (report, agent) => {
    const key = keyOf(agent);
    // It counts even if the report is refused.
    if (report.heartbeat) takeHeartbeat(key, agent, report.heartbeat);
    const { length } = report.workloads;
    if (length > AGENT_LIMITS.workloads) {
      const cause = `a report covers at most ${AGENT_LIMITS.workloads} workloads, and this one ${length}`;
      throw new MusterError('invalid', `${cause}; name only those that are assigned, once each`);
    }
    const lease = leases.get(key);
    const allowance = lease && (lease.allowance ??= limiter.allowanceOf(agent));
    return limiter.pass(agent, Math.max(1, length), () => store(key, agent, report), allowance);
  });
}
