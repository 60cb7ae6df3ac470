import type { CheckResult, HealthEvent, Maintenance, Session, Workload } from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import {
  checksOf,
  dateConditions,
  evaluateObservation,
  findCondition,
  HOST_UNREACHABLE,
  isRoutableState,
  MASS_SILENCE,
  type Finding,
  type State,
} from '@muster/domain/model';
import { findBridgeLoss, type BridgeState } from './bridges.ts';
import { evaluateChecks, findingOf, outcomesIn, succeeds, summarise, type Outcome } from './checks.ts';
import { describeHold, evaluateFlapping } from './flapping.ts';
import { asOutlived, keepOutlived, mayBeOutlived } from './outlived.ts';
import { evaluateProbing, type LocationReport, type Locations } from './probing.ts';

/** How things stand with the agent that reports for a workload. */
export type Link =
  | { readonly state: 'none' | 'live' }
  | { readonly state: 'unreachable'; readonly by: readonly string[] }
  | { readonly state: 'expired'; readonly session: Session; readonly held: boolean };

/** What has just come in, on top of what is stored. */
export interface News {
  /** From the agent. */
  readonly report?: readonly CheckResult[];
  /** From a prober. */
  readonly probed?: LocationReport;
  /** Changes the list of checks that writers have added. */
  readonly editAdded?: (added: readonly Outcome[]) => readonly Outcome[];
}

export interface Facts extends News {
  readonly workload: Workload;
  readonly link: Link;
  readonly maintenance: Maintenance | undefined;
  /** The earliest deadline of its maintenances. */
  readonly closeAt?: string;
  /** That of its WeightOverride. */
  readonly weight?: number;
  readonly mesh: string;
  /** By cluster. */
  readonly bridges?: ReadonlyMap<string, BridgeState>;
  readonly locations?: Locations;
  /** Whether its service has no other instance that is routable. It matters only with a flap hold. */
  readonly isLast?: boolean;
}

const UNKNOWN_SUMMARY: readonly Finding[] = ['Started', 'Live', 'Ready'].map((type) => ({ type, status: 'Unknown' }));

/** The workload's event after `before`, which must have its uid. It is `before` itself if nothing has changed. */
export function evaluateWorkload(facts: Facts, before: HealthEvent | undefined, time: string): HealthEvent {
  const { workload, link, maintenance, editAdded, locations, isLast = false } = facts;
  const { metadata, spec, status } = workload;
  const checks = checksOf(workload);
  const stored = outcomesIn(before?.conditions ?? []);
  const needsReports = spec.reporting === 'required' || checks.length > 0;
  const agentHasSay = spec.reporting !== 'advisory' && spec.reporting !== 'ignored';

  const { probeFrom, flapHold } = spec;
  const probed =
    probeFrom &&
    locations &&
    evaluateProbing({ probeFrom, checks, locations, report: facts.probed, before: before?.probing, stored });
  const connected = probed?.connected ?? evaluateLink(facts, before, needsReports);
  const isUnreachable = connected.reason === HOST_UNREACHABLE;
  const wasConnected = findCondition(before?.conditions ?? [], 'Connected')?.status === 'True';
  const run = probed?.outcomes ?? runOutcomes(facts, stored, wasConnected || isUnreachable);
  const storedAdded = stored.filter(({ name, added }) => added && !checks.some((check) => check.name === name));
  const added = editAdded?.(storedAdded) ?? storedAdded;
  const setsTag = ({ name }: Outcome): string => checks.find((check) => check.name === name)?.setsTag ?? '';
  const deciding = [...run.filter((outcome) => setsTag(outcome) === ''), ...added];

  // A bridge reports for its own workloads by adding checks to them.
  const ownerReports = checks.length === 0 && added.some((outcome) => outcome.added?.manager === status.managedBy);
  const isAwaited = connected.status === 'Unknown' && !isUnreachable && needsReports && !ownerReports;
  // The other conditions of an unreachable host stay as they were, so that timeouts on them run from the end of its lease.
  const isBlind = connected.status === 'False' || isAwaited;
  const verdict = evaluateChecks(agentHasSay ? deciding : added);
  const isUnknown = (isBlind || isUnreachable) && agentHasSay;
  const hasResults = !isUnknown || (link.state !== 'none' && before !== undefined && before.lastReportedState !== '');
  const reportedState = hasResults ? verdict.state : probed && before ? before.lastReportedState : '';
  const flapping = flapHold && evaluateFlapping(flapHold, { reportedState, before, isLast, now: Date.parse(time) });
  const hold = flapHold && flapping?.heldUntil ? describeHold(flapHold, flapping) : undefined;

  let current: { state: State; reason: string } = (spec.observed && evaluateObservation(spec.observed)) ?? verdict;
  if (hold && isRoutableState(current.state)) current = { state: 'unready', reason: hold.message };
  // Where an agent has a say, its word stays current, or its own loss counts.
  const bridgeLoss =
    link.state !== 'none' && agentHasSay ? undefined : findBridgeLoss(workload, added, facts.bridges, before);
  if (bridgeLoss) current = { state: 'unknown', reason: bridgeLoss.message ?? '' };
  else if (isUnknown) current = { state: 'unknown', reason: connected.message ?? '' };
  if (spec.consul?.maintenance) current = { state: 'maintenance', reason: spec.consul.maintenance };
  if (maintenance) current = { state: 'maintenance', reason: describeMaintenance(maintenance) };

  const earned = run.filter(succeeds).map(setsTag).filter(Boolean);
  const findings = bridgeLoss ? [connected, bridgeLoss] : [connected];
  findings.push(...(isBlind || bridgeLoss ? UNKNOWN_SUMMARY : summarise(deciding)));
  if (hold) findings.push(hold);
  for (const outcome of run) findings.push(findingOf(outcome));
  for (const outcome of added) findings.push(findingOf(outcome));
  const conditions = dateConditions(findings, before?.conditions ?? [], time);
  return advance(before, time, {
    namespace: metadata.namespace,
    service: spec.service,
    workload: metadata.name,
    uid: metadata.uid,
    revision: before?.revision ?? 0,
    time: before?.time ?? '',
    state: current.state,
    previousState: before?.previousState ?? '',
    lastReportedState: reportedState,
    routable: isRoutableState(current.state) && spec.service !== '',
    reason: current.reason,
    mesh: facts.mesh,
    agent: status.agent,
    cluster: status.source?.cluster ?? '',
    address: spec.address,
    secondaryAddress: spec.secondaryAddress,
    ports: spec.ports,
    labels: metadata.labels,
    tags: earned.length === 0 ? spec.tags : [...new Set([...spec.tags, ...earned])],
    locality: spec.locality,
    network: spec.network,
    weight: facts.weight ?? spec.weight ?? 1,
    conditions: spec.observed ? [...conditions, ...spec.observed.conditions] : conditions,
    failOpen: spec.failOpen ?? true,
    expiredSession:
      link.state === 'expired' ? link.session : connected.status === 'False' ? before?.expiredSession : undefined,
    created: metadata.creationTimestamp,
    observed: spec.observed && { ...spec.observed, conditions: [] },
    probing: probed?.probing,
    flapping,
    consul: spec.consul,
    ownWeight: facts.weight === undefined ? undefined : (spec.weight ?? 1),
    closeAt: facts.closeAt,
  });
}

/** For a lost instance whose service has gone on without it. */
export function evaluateOutlived(before: HealthEvent, time: string): HealthEvent {
  return mayBeOutlived(before) ? advance(before, time, asOutlived(before, time)) : before;
}

export function evaluateRemoved(before: HealthEvent, time: string): HealthEvent {
  return advance(before, time, { ...before, state: 'removed', routable: false, reason: '' });
}

/** For a workload whose record the store has lost. It keeps its last reported state, so that routing can fail open. */
export function evaluateOrphan(before: HealthEvent, time: string): HealthEvent {
  const reason = 'its record is missing from the store; apply its manifest again, or wait for its agent';
  const findings = [
    { type: 'Connected', status: 'Unknown', reason: 'RecordMissing', message: reason },
    ...UNKNOWN_SUMMARY,
  ];
  const conditions = dateConditions(findings, before.conditions, time);
  return advance(before, time, { ...before, state: 'unknown', routable: false, reason, conditions });
}

/**
 * `next` has the revision, time and previous state of `before`, so that it equals it unless something has changed. It
 * is nobody else's, and so is finished in place.
 */
function advance(before: HealthEvent | undefined, time: string, next: HealthEvent): HealthEvent {
  const draft = keepOutlived(next, before);
  if (before && isSame(draft, before)) return before;
  return Object.assign(draft, { revision: draft.revision + 1, time, previousState: before?.state ?? '' });
}

function evaluateLink(
  { workload, link, report }: Facts,
  before: HealthEvent | undefined,
  needsReports: boolean,
): Finding {
  const type = 'Connected';
  const { agent } = workload.status;
  const was = findCondition(before?.conditions ?? [], type);
  if (link.state === 'expired') {
    const message = `the lease of its agent ${agent} ran out`;
    if (!link.held) return { type, status: 'False', reason: 'LeaseExpired', message };
    const hold = 'cleanup and repairs wait until they return or `muster repairs release`';
    return { type, status: 'False', reason: MASS_SILENCE, message: `${message}, with those of many others; ${hold}` };
  }
  // A host is taken out of traffic only while it would otherwise be trusted.
  const isTrusted = was?.status === 'True' || was?.reason === HOST_UNREACHABLE;
  if (link.state === 'unreachable' && isTrusted) {
    const message = `its host does not answer NATS or the agents ${link.by.join(', ')}`;
    return { type, status: 'Unknown', reason: HOST_UNREACHABLE, message };
  }
  if (link.state === 'live' && (report || was?.status === 'True')) return { type, status: 'True' };
  // Neither a hello nor cleanup ends a loss; only a report does.
  if (link.state !== 'none' && (was?.status === 'False' || was?.reason === HOST_UNREACHABLE)) return was;
  if (was?.status === 'False' && needsReports) {
    return { type, status: 'False', reason: 'LeaseExpired', message: 'the lease of its agent ran out' };
  }
  if (link.state !== 'none')
    return { type, status: 'Unknown', reason: 'NoReport', message: `its agent ${agent} has not reported yet` };
  return { type, status: 'Unknown', reason: 'NoAgent', message: 'no agent reports for it' };
}

/** The results of the checks that the agent runs. */
function runOutcomes({ workload, link, report }: Facts, stored: readonly Outcome[], wasConnected: boolean): Outcome[] {
  // Results hold across a restart of the agent, but not across a loss of it.
  const holds = link.state !== 'none' && (wasConnected || !report);
  return checksOf(workload).map(({ name, role }) => {
    const held = holds ? stored.find((outcome) => outcome.name === name && !outcome.added) : undefined;
    const reported = report?.find((result) => result.name === name);
    // A check that passes needs no reason, so other words for that are no change.
    const stillPasses = held?.status === 'passing' && reported?.status === 'passing';
    const { status = 'pending', message = '' } = (stillPasses ? held : (reported ?? held)) ?? {};
    return { name, role, status, message };
  });
}

function describeMaintenance({ metadata, spec }: Maintenance): string {
  return `maintenance ${metadata.name}${spec.reason === '' ? '' : `: ${spec.reason}`}`;
}
