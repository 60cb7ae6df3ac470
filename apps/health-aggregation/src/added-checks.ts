import { commands, kinds, type SetCheck, type Workload } from '@muster/contracts';
import { isLabelValue, isSame, MusterError, parseDuration, SECOND, tryParseDuration } from '@muster/contracts/core';
import { outcomesIn, type Outcome } from '@muster/domain/health';
import { CHECK_ROLES, CHECK_STATUSES, checksOf } from '@muster/domain/model';
import type { Term } from '@muster/platform/election';
import { call } from '@muster/platform/nats';
import { Deadlines } from '@muster/platform/runtime';
import { titleOf } from '@muster/platform/store';
import type { Publisher } from './publisher.ts';
import { eventKeyOf, type View } from './view.ts';

const MOST_ADDED_CHECKS = 64;

const titleOfWorkload = ({ namespace, workload }: SetCheck): string => titleOf(kinds.Workload, namespace, workload);

function demandUid({ metadata }: Workload, request: SetCheck): void {
  if (request.uid === '' || request.uid === metadata.uid) return;
  throw new MusterError('not-found', `${titleOfWorkload(request)} has been replaced; judge the new one`);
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
  const role = [request.added.role, known?.role].find(Boolean) ?? 'readiness';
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

/** Sets checks for writers that are not a workload's agent, and fails those that are not set again in time. */
export class AddedChecks {
  /** By event key and check name. Renewals are not stored, so a new leader starts each ttl afresh. */
  readonly #deadlines: Deadlines;

  constructor(
    private readonly term: Term,
    private readonly view: View,
    private readonly publisher: Publisher,
    private readonly now: () => number,
  ) {
    this.#deadlines = new Deadlines(term.scope, (id) => void this.#expire(id), now);
    for (const key of view.withAddedChecks()) this.#startTimers(key);
    // A write whose answer was lost, or an earlier leader's late one, shows up only here.
    view.events.changes.on(term.scope, ({ key, previous, current }) => {
      const added = current?.conditions.filter((condition) => condition.added) ?? [];
      const fresh = added.filter((condition) => !previous?.conditions.some((old) => isSame(old, condition)));
      for (const { name } of outcomesIn(fresh)) this.#startTimers(key, name);
    });
  }

  async set(request: SetCheck): Promise<void> {
    checkRequest(request);
    const workloadKey = kinds.Workload.key(request.namespace, request.workload);
    // It may have been created or replaced a moment ago. Only a matching uid spares asking the store.
    if (this.view.workloads.get(workloadKey)?.metadata.uid !== request.uid)
      await this.view.workloads.refresh(workloadKey);
    const workload = this.view.workloads.get(workloadKey);
    if (!workload) throw new MusterError('not-found', `there is no ${titleOfWorkload(request)}`);
    demandUid(workload, request);
    if (checksOf(workload).some(({ name }) => name === request.result.name)) return this.#passOn(workload, request);

    const key = eventKeyOf(workload);
    await this.publisher.publish(key, (latest) => {
      demandUid(latest, request);
      return { editAdded: (outcomes) => editAdded(outcomes, request) };
    });
    this.#startTimers(key, request.result.name);
  }

  async #passOn(workload: Workload, request: SetCheck): Promise<void> {
    const { result, remove } = request;
    const { agent, session } = workload.status;
    const title = `the check ${result.name} of ${titleOfWorkload(request)}`;
    if (remove) throw new MusterError('conflict', `${title} is part of its spec; remove it where it is defined`);
    if (checksOf(workload).find(({ name }) => name === result.name)?.ttl === undefined) {
      throw new MusterError(
        'conflict',
        `${title} is one that its agent runs; only a ttl check can be set, or one of another name`,
      );
    }
    if (!session) throw new MusterError('conflict', `no agent holds ${title}; name the workload in an agent's file`);
    const to = { namespace: request.namespace, name: agent };
    await call(
      this.term.bus,
      commands.setTtlCheck,
      { session, workload: request.workload, result },
      { to, timeoutMs: 5 * SECOND },
    );
  }

  #startTimers(key: string, only?: string): void {
    for (const { name, added } of outcomesIn(this.view.events.get(key)?.conditions ?? [])) {
      const ttlMs = tryParseDuration(added?.ttl ?? '');
      if (ttlMs !== undefined && (only ?? name) === name) this.#deadlines.set(`${key} ${name}`, this.now() + ttlMs);
    }
  }

  async #expire(id: string): Promise<void> {
    const [key = '', name] = id.split(' ');
    const isRenewed = (): boolean => this.#deadlines.get(id) !== undefined;
    const expire = (outcome: Outcome): Outcome =>
      outcome.name === name && outcome.added?.ttl && outcome.status !== 'failing' && !isRenewed()
        ? { ...outcome, status: 'failing', message: `not set again within ${outcome.added.ttl}` }
        : outcome;
    try {
      await this.publisher.publish(key, () => ({ editAdded: (outcomes) => outcomes.map(expire) }));
    } catch {
      if (!isRenewed()) this.#deadlines.set(id, this.now() + SECOND);
    }
  }
}
