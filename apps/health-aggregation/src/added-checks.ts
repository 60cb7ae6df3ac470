import {
  apiCalls,
  commands,
  kinds,
  requireOwnCluster,
  type Identity,
  type SetCheck,
  type Workload,
} from '@muster/contracts';
import {
  isLabelValue,
  isSame,
  kubeManager,
  MusterError,
  parseDuration,
  SECOND,
  tryParseDuration,
} from '@muster/contracts/core';
import { outcomesIn, type Outcome } from '@muster/domain/health';
import { CHECK_ROLES, CHECK_STATUSES, checksOf } from '@muster/domain/model';
import type { Term } from '@muster/platform/election';
import { call, type Bus } from '@muster/platform/nats';
import { Deadlines, inSlices } from '@muster/platform/runtime';
import { titleOf } from '@muster/platform/store';
import type { Publisher } from './publisher.ts';
import { eventKeyOf, type View } from './view.ts';

const MOST_ADDED_CHECKS = 64;

const titleOfWorkload = ({ namespace, workload }: SetCheck): string => titleOf(kinds.Workload, namespace, workload);

function requireUid({ metadata }: Workload, request: SetCheck): void {
  if (request.uid === '' || request.uid === metadata.uid) return;
  throw new MusterError('not-found', `${titleOfWorkload(request)} has been replaced; judge the new one`);
}

/** A bridge has a say in its own cluster's workloads. To those of no cluster it may only add checks of its own. */
function requireSay(sender: Identity, workload: Workload, request: SetCheck): void {
  const { managedBy } = workload.status;
  const isOwnersCheck = request.takeOver || checksOf(workload).some(({ name }) => name === request.result.name);
  const isOwnersAlone = isOwnersCheck || (managedBy.startsWith(kubeManager('')) && !request.remove);
  const title = `the check ${request.result.name} of ${titleOfWorkload(request)}`;
  requireOwnCluster(sender, title, [request.added.manager, ...(isOwnersAlone ? [managedBy] : [])]);
}

/** The list after a writer's request. Throws if the check is not that writer's to change. */
function editAdded(outcomes: readonly Outcome[], request: SetCheck): readonly Outcome[] {
  const { result, remove, takeOver } = request;
  const title = titleOfWorkload(request);
  const known = outcomes.find(({ name }) => name === result.name);
  const owner = known?.added?.manager;
  if (owner !== undefined && owner !== request.added.manager && !takeOver) {
    throw new MusterError(
      'conflict',
      `${owner} added the check ${result.name} to ${title}; choose another name, or use --take-over`,
    );
  }
  if (remove) {
    if (!known) throw new MusterError('not-found', `${title} has no added check named ${result.name}`);
    return outcomes.filter((outcome) => outcome !== known);
  }
  if (!known && outcomes.length >= MOST_ADDED_CHECKS) {
    throw new MusterError('invalid', `${title} has ${MOST_ADDED_CHECKS} added checks, which is the most; remove one`);
  }
  // A writer that only gives a new result keeps the role and the ttl that it chose before.
  const role = [request.added.role, known?.role].find(Boolean);
  if (role === undefined) {
    const roles =
      'advisory (a failure makes it degraded), readiness (takes it out of traffic), liveness or startup (makes it dead)';
    throw new MusterError(
      'invalid',
      `${title} has no check ${result.name} yet; to add one, give it a role with --role: ${roles}`,
    );
  }
  const ttl = [request.added.ttl, known?.added?.ttl].find(Boolean) ?? '';
  const next = { ...result, role, added: { manager: request.added.manager, role, ttl } };
  return known ? outcomes.map((outcome) => (outcome === known ? next : outcome)) : [...outcomes, next];
}

function checkRequest({ result, added, remove }: SetCheck): void {
  const refuse = (what: string, given: string, cure: string): never => {
    throw new MusterError('invalid', `${JSON.stringify(given)} is not ${what}; use ${cure}`);
  };
  const isOneOf = (words: readonly string[], given: string): boolean => words.includes(given);
  if (result.name === '' || !isLabelValue(result.name)) {
    refuse(
      'a name for a check',
      result.name,
      'up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end',
    );
  }
  if (remove) return;
  if (!isOneOf(CHECK_STATUSES, result.status)) refuse('a result', result.status, CHECK_STATUSES.join(', '));
  if (added.role !== '' && !isOneOf(CHECK_ROLES, added.role)) refuse('a role', added.role, CHECK_ROLES.join(', '));
  if (added.ttl !== '' && parseDuration(added.ttl) === 0) refuse('a ttl', added.ttl, 'a duration above zero');
}

/** Hands a result for a check of the workload's own spec to the agent that runs it. */
async function forwardToAgent(bus: Bus, workload: Workload, request: SetCheck): Promise<void> {
  const { result, remove } = request;
  const { agent, session } = workload.status;
  const conflict = (cause: string): MusterError => new MusterError('conflict', cause);
  const title = `the check ${result.name} of ${titleOfWorkload(request)}`;
  if (remove) throw conflict(`${title} is part of its spec; remove it where it is defined`);
  if (checksOf(workload).find(({ name }) => name === result.name)?.ttl === undefined) {
    throw conflict(
      `${title} is one that its ${workload.spec.probeFrom ? 'probers run' : 'agent runs'}; only a ttl check can be set, or one of another name`,
    );
  }
  if (!session) throw conflict(`no agent holds ${title}; name the workload in an agent's file`);
  const options = { to: { namespace: request.namespace, name: agent }, timeoutMs: 5 * SECOND };
  await call(bus, commands.setTtlCheck, { session, workload: request.workload, result }, options);
}

/** Sets checks for writers that are not a workload's agent, and fails those that are not set again in time. */
export function serveAddedChecks(term: Term, view: View, publisher: Publisher, now: () => number): void {
  /** By event key and check name. Renewals are not stored, so a new leader starts each ttl afresh. */
  const deadlines = new Deadlines<string>(term.scope, (id) => void expire(id), now);

  function startTimers(key: string, only?: string): void {
    for (const { name, added } of outcomesIn(view.events.get(key)?.conditions ?? [])) {
      const ttlMs = tryParseDuration(added?.ttl ?? '');
      if (ttlMs !== undefined && (only ?? name) === name) deadlines.set(`${key} ${name}`, now() + ttlMs);
    }
  }

  async function expire(id: string): Promise<void> {
    const [key = '', name] = id.split(' ');
    const isRenewed = (): boolean => deadlines.get(id) !== undefined;
    const fail = (outcome: Outcome): Outcome =>
      outcome.name === name && outcome.added?.ttl && outcome.status !== 'failing' && !isRenewed()
        ? { ...outcome, status: 'failing', message: `not set again within ${outcome.added.ttl}` }
        : outcome;
    try {
      await publisher.publish(key, () => ({ editAdded: (outcomes) => outcomes.map(fail) }));
    } catch {
      if (!isRenewed()) deadlines.set(id, now() + SECOND);
    }
  }

  async function set(request: SetCheck, sender: Identity): Promise<void> {
    checkRequest(request);
    const { name } = request.result;
    const workloadKey = kinds.Workload.key(request.namespace, request.workload);
    // It may have been created or replaced a moment ago. Only a matching uid spares asking the store.
    if (view.workloads.get(workloadKey)?.metadata.uid !== request.uid) await view.workloads.refresh(workloadKey);
    const workload = view.workloads.get(workloadKey);
    if (!workload) throw new MusterError('not-found', `there is no ${titleOfWorkload(request)}`);
    requireUid(workload, request);
    requireSay(sender, workload, request);
    if (checksOf(workload).some((check) => check.name === name)) return forwardToAgent(term.bus, workload, request);

    const key = eventKeyOf(workload);
    await publisher.publish(key, (latest) => {
      requireUid(latest, request);
      return { editAdded: (outcomes) => editAdded(outcomes, request) };
    });
    startTimers(key, name);
  }

  void inSlices(term.scope, view.withAddedChecks(), startTimers);
  // A write whose answer was lost, or an earlier leader's late one, shows up only here.
  view.events.changes.on(term.scope, ({ key, previous, current }) => {
    for (const condition of current?.conditions ?? []) {
      if (!condition.added || previous?.conditions.some((old) => isSame(old, condition))) continue;
      for (const { name } of outcomesIn([condition])) startTimers(key, name);
    }
  });
  term.handle(apiCalls.setCheck, (request, sender) => set(request, sender).then(() => ({})));
}
