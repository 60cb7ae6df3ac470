import type { BlockList } from 'node:net';
import { agentKeyOf, AgentQueue } from '@muster/agent/server';
import {
  Assignment,
  commands,
  Directive,
  kinds,
  namesIn,
  tokens,
  tokenSubject,
  type Agent,
  type Claim,
  type Hello,
  type Identity,
  type Namespace,
  type Release,
  type Session,
  type Welcome,
  type WorkloadGroup,
} from '@muster/contracts';
import { hasCode, MusterError } from '@muster/contracts/core';
import { describeNoMesh, howToJoin, isSameSession } from '@muster/domain/model';
import { evaluateAdvertised } from '@muster/domain/peers';
import type { Term } from '@muster/platform/election';
import { call, tell } from '@muster/platform/nats';
import { Deadlines, inSlices, KeyedMutex, WorkQueue, type Counter } from '@muster/platform/runtime';
import { readOne, transact, type Update } from '@muster/platform/store';
import {
  assignedSpecOf,
  evaluateClaim,
  isAttachedTo,
  detach,
  refuse,
  withoutExpectations,
  type ClaimVerdict,
} from './claims.ts';
import { checkHello, evaluateHello, hasMissedWelcome, applyCredential, type Timing } from './sessions.ts';
import { Uptake } from './uptake.ts';
import { versionsOfNeeds, type View } from './view.ts';
import { truncateToFit, NO_ROOM, SizeBudget } from './welcome.ts';

/** An agent that does not answer its dismissal in this time is taken for stopped. */
const DISMISSAL_TIMEOUT_MS = 2000;

type ClaimOutcome = Readonly<{ claim: Claim; group: WorkloadGroup | undefined; verdict: ClaimVerdict | undefined }>;

const isInNoMesh = (namespace: Namespace | undefined): boolean =>
  namespace !== undefined && namespace.status.observedGeneration > 0 && namespace.status.mesh === '';

/** Keeps workloads in line with what their agents claim. All the work for one agent takes turns. */
export class Registrar {
  readonly uptake = new Uptake();
  readonly #mutex = new KeyedMutex();
  /** Agents to tell that their assignments may have changed, once their workloads are up to date. */
  readonly #toNotify = new Set<string>();
  readonly #queue: WorkQueue;
  readonly #hellos: AgentQueue;
  /** Agents whose hello has failed within the last lease. They are alive, and will ask again. */
  readonly #failedHellos: Deadlines;
  readonly #sessions: Counter;
  readonly #cleanups: Counter;
  #lastSessionNumber = 0;

  constructor(
    private readonly term: Term,
    private readonly view: View,
    private readonly timing: Timing,
    private readonly peerNetworks: BlockList | undefined,
  ) {
    this.#sessions = term.metrics.counter('agent_sessions_total', 'Sessions that agents have started');
    this.#cleanups = term.metrics.counter('workload_cleanups_total', 'Workloads cleaned up after a lease ran out');
    this.#hellos = new AgentQueue(term, 'hellos');
    this.#failedHellos = new Deadlines(term.scope, () => undefined);
    const reconcile = (key: string): Promise<void> => this.#mutex.run(key, () => this.#reconcile(key));
    this.#queue = new WorkQueue(term, 'agents', reconcile, 32, (key) => view.attachments.keysOf(key).size);
    view.groups.changes.on(term.scope, ({ key, previous, current }) => {
      if (previous?.metadata.generation !== current?.metadata.generation) this.#wake(view.agentsByNeed.keys(key));
    });
    view.agents.changes.on(term.scope, ({ previous, current }) => previous && this.uptake.forget(previous, current));
    view.namespaces.changes.on(term.scope, ({ key, previous, current }) => {
      if (isInNoMesh(current) && !isInNoMesh(previous)) this.#wake(view.agentsByNamespace.keys(namesIn(key).name));
    });
    view.workloads.changes.on(term.scope, ({ key, previous, current }) => {
      // While it is an agent's turn, the changes to its workloads are that turn's own.
      const concerned = [
        previous && agentKeyOf(previous),
        current && agentKeyOf(current),
        ...view.agentsByNeed.keys(key),
      ];
      this.#wake(concerned.filter((agent) => agent !== undefined).filter((agent) => !this.#mutex.isLocked(agent)));
      // But no agent's turn changes a declared spec.
      if (previous?.metadata.generation === current?.metadata.generation) return;
      this.#wake(view.agentsByNeed.keys(key));
      const { metadata, status } = current ?? previous ?? {};
      if (metadata && status?.takenFrom) this.#wake([kinds.Agent.key(metadata.namespace, status.takenFrom)]);
    });
    this.#queue.addInSlices(view.agents.keys());
    void inSlices(term.scope, view.attachments.agentKeys(), (key) => {
      if (!view.agents.has(key)) this.#queue.add(key);
    });
  }

  /** Whether agents are running that it has yet to welcome. */
  get isBehind(): boolean {
    return !this.#hellos.isEmpty;
  }

  async hello(identity: Identity, said: Hello): Promise<Welcome> {
    checkHello(said);
    const held = this.view.agents.get(kinds.Agent.key(identity.namespace, identity.name))?.status;
    const welcome = (): Promise<Welcome> => this.#welcome(identity, said);
    // One that has missed its welcome has a lease running, which a second wait could use up.
    return held && hasMissedWelcome(held, said) ? welcome() : this.#hellos.run(identity, said.claims.length, welcome);
  }

  #welcome(identity: Identity, said: Hello): Promise<Welcome> {
    const key = kinds.Agent.key(identity.namespace, identity.name);
    return this.#mutex.run(key, async () => {
      this.#failedHellos.set(key, undefined);
      try {
        return await this.#enrol(key, identity, said);
      } catch (error) {
        if (hasCode(error, 'unavailable'))
          this.#failedHellos.set(key, this.term.clock.monotonic() + this.timing.leaseMs);
        // Workloads that are left with the old session would escape the cleanup of the new one.
        this.#queue.add(key);
        throw error;
      }
    });
  }

  async #enrol(key: string, identity: Identity, said: Hello): Promise<Welcome> {
    const { agents, workloads, attachments } = this.view;
    const { bus, clock } = this.term;
    const credential = await readOne(bus, tokens, tokenSubject(identity.namespace, identity.name));
    const hello = applyCredential(said, credential);
    const seenAt = credential?.seenAt ?? (bus.connection.info?.auth_required ? '' : undefined);
    const peering = evaluateAdvertised(hello.peerAddress, { seenAt, networks: this.peerNetworks });
    const zone = this.#zoneOf(identity.namespace, hello.claims);
    await this.#confirmMissingGroups(identity, hello.claims);
    const { agent, outcomes, needs } = await this.#transact((update) => {
      const facts = {
        identity,
        hello,
        timing: this.timing,
        zone,
        peering,
        epoch: agents.watch.epoch,
        now: clock.now(),
      };
      const agent = update(agents, key, (current) =>
        evaluateHello({ ...facts, current, nextSession: () => this.#nextSession(current) }),
      );
      const budget = new SizeBudget(hello.claims);
      const outcomes = hello.claims.map((claim) => this.#applyClaim(update, agent, claim, budget));
      this.#detachAll(update, key, hello.claims);
      return { agent, outcomes, needs: versionsOfNeeds(this.view, agent) };
    });
    // Until its record was stored, an edit of what it claims could not find it.
    if (needs !== versionsOfNeeds(this.view, agent)) this.#wake([key]);
    this.#noteUptake(agent, outcomes);
    const { session } = agent.status;
    if (!isSameSession(session, hello.previous)) this.#sessions.inc();

    const claimed = hello.claims.map(({ name }) => workloads.sequenceOf(kinds.Workload.key(identity.namespace, name)));
    return truncateToFit({
      session,
      assignments: hello.claims.map((claim, i) => this.#assign(identity, hello, claim, outcomes[i]?.verdict)),
      ...this.timing,
      assignmentChecksum: attachments.checksumOf(key),
      position: Math.max(agents.sequenceOf(key), ...claimed),
    });
  }

  /** Takes an agent and its workloads off the roll at once. A running one is told first, or it would come back. */
  async dismiss(identity: Identity, onlyInstance = ''): Promise<void> {
    const key = kinds.Agent.key(identity.namespace, identity.name);
    this.#hellos.drop(identity);
    await this.#mutex.run(key, async () => {
      const { session, instance } = this.view.agents.get(key)?.status ?? {};
      if (onlyInstance !== '' && onlyInstance !== instance) return;
      const options = { to: identity, timeoutMs: DISMISSAL_TIMEOUT_MS };
      if (session) await call(this.term.bus, commands.dismiss, { session }, options).catch(() => undefined);
      await this.#transact((update) => {
        this.#detachAll(update, key, []);
        update(this.view.agents, key, () => undefined);
      });
    });
  }

  /** Touches only what still carries the expired session, so an agent that has come back wins. */
  async release({ namespace, agent, session, workloads: names }: Release): Promise<void> {
    const { agents, workloads, attachments } = this.view;
    const key = kinds.Agent.key(namespace, agent);
    await this.#mutex.run(key, async () => {
      if (this.#hellos.has({ namespace, name: agent }) || this.#failedHellos.get(key) !== undefined) {
        throw new MusterError('unavailable', `the agent ${namespace}/${agent} is back, and waits for its welcome`);
      }
      const due = new Set(names);
      const lost = attachments
        .of(key)
        .filter(({ metadata, status }) => due.has(metadata.name) && isSameSession(status.session, session));
      await this.#transact((update) => {
        for (const workload of lost) {
          update(workloads, kinds.Workload.keyOf(workload), (current) =>
            isSameSession(current?.status.session, session) ? detach(current, agent) : current,
          );
        }
      });
      this.#cleanups.inc(undefined, lost.length);
      if (attachments.of(key).length > 0) return;
      await agents.update(key, (current) => (isSameSession(current?.status.session, session) ? undefined : current));
    });
  }

  #wake(agentKeys: Iterable<string>): void {
    for (const key of agentKeys) {
      this.#toNotify.add(key);
      this.#queue.add(key);
    }
  }

  /** Carries edits and deletions to an agent's workloads. It adds none: only a hello shows that the agent is alive. */
  async #reconcile(key: string): Promise<void> {
    const { agents } = this.view;
    if (!agents.get(key)) await agents.refresh(key);
    const agent = agents.get(key);
    const claims = agent?.spec.claims ?? [];
    await this.#confirmMissingGroups(namesIn(key), claims);
    const outcomes = await this.#transact((update) => {
      const outcomes = agent ? claims.map((claim) => this.#applyClaim(update, agent, claim)) : [];
      this.#detachAll(update, key, claims);
      return outcomes;
    });
    if (agent) this.#noteUptake(agent, outcomes);
    if (this.#toNotify.delete(key) && agent) {
      const refresh = Directive.create({ session: agent.status.session, action: 'refresh' });
      tell(this.term.bus, commands.directive, refresh, agent.metadata);
    }
  }

  #transact<Result>(plan: (update: Update) => Result): Promise<Result> {
    return transact(this.term.bus, this.view.workloads.watch, plan);
  }

  /** A missing group costs its workloads their place, so the store itself must confirm it. */
  async #confirmMissingGroups({ namespace, name }: Identity, claims: readonly Claim[]): Promise<void> {
    const { workloads, groups } = this.view;
    const doubtful = claims
      .filter(({ group }) => group !== '' && !groups.has(kinds.WorkloadGroup.key(namespace, group)))
      .filter((claim) => isAttachedTo(workloads.get(kinds.Workload.key(namespace, claim.name)), name));
    for (const group of new Set(doubtful.map((claim) => claim.group)))
      await groups.refresh(kinds.WorkloadGroup.key(namespace, group));
  }

  /** Only a hello has `budget`, and only with that is a workload added. */
  #applyClaim(update: Update, agent: Agent, claim: Claim, budget?: SizeBudget): ClaimOutcome {
    const { workloads, groups } = this.view;
    const { namespace, name } = agent.metadata;
    const group = claim.group === '' ? undefined : groups.get(kinds.WorkloadGroup.key(namespace, claim.group));
    let verdict: ClaimVerdict | undefined;
    update(workloads, kinds.Workload.key(namespace, claim.name), (current) => {
      if (!budget && !isAttachedTo(current, name)) return current;
      const facts = { agent, claim, group, current, now: this.term.clock.now() };
      verdict = evaluateClaim(facts);
      const { workload } = verdict;
      if (isAttachedTo(workload, name) && budget?.admits(claim.name, assignedSpecOf(workload)) === false)
        verdict = refuse(facts, NO_ROOM);
      return verdict.workload;
    });
    return { claim, group, verdict };
  }

  #noteUptake(agent: Agent, outcomes: readonly ClaimOutcome[]): void {
    for (const { claim, group, verdict } of outcomes)
      if (verdict && group) this.uptake.note(agent, claim, group, verdict);
  }

  #detachAll(update: Update, agentKey: string, except: readonly Claim[]): void {
    const { workloads, attachments } = this.view;
    const { namespace, name: agent } = namesIn(agentKey);
    const kept = new Set(except.map(({ name }) => kinds.Workload.key(namespace, name)));
    for (const key of attachments.keysOf(agentKey))
      if (!kept.has(key)) update(workloads, key, (current) => detach(current, agent));
  }

  /** Reads the workload anew, so that the assignments and the checksum describe the same moment. */
  #assign(agent: Identity, hello: Hello, { name }: Claim, verdict: ClaimVerdict | undefined): Assignment {
    const { refusal, ignored, warning } = verdict ?? {};
    if (refusal !== undefined || ignored) return Assignment.create({ name, refusal, ignored });
    const workload = this.view.workloads.get(kinds.Workload.key(agent.namespace, name));
    if (!isAttachedTo(workload, agent.name))
      return Assignment.create({ name, refusal: 'another writer changed it just now' });
    const { namespace } = agent;
    const warnings = warning === undefined ? [] : [warning];
    if (workload.spec.service !== '' && isInNoMesh(this.view.namespaces.get(kinds.Namespace.key('', namespace)))) {
      warnings.push(`${describeNoMesh(namespace)}; ${howToJoin(namespace)}`);
    }
    const spec = assignedSpecOf(workload);
    return {
      name,
      refusal: '',
      ignored: false,
      spec: hello.knowsExpectations ? spec : withoutExpectations(spec),
      warnings,
    };
  }

  /** Numbers follow the store's position, so that they go on rising under a new leader and after an agent's deletion. */
  #nextSession(current: Agent | undefined): Session {
    const { epoch, position } = this.view.agents.watch;
    this.#lastSessionNumber = Math.max(this.#lastSessionNumber, position, current?.status.session.number ?? 0) + 1;
    return { epoch, number: this.#lastSessionNumber };
  }

  /** That of the first workload that has a locality. */
  #zoneOf(namespace: string, claims: readonly Claim[]): string {
    const { groups, workloads } = this.view;
    const localities = claims.flatMap(({ name, group, declared, spec }) =>
      declared
        ? [workloads.get(kinds.Workload.key(namespace, name))?.spec.locality]
        : [spec.locality, groups.get(kinds.WorkloadGroup.key(namespace, group))?.spec.template.locality],
    );
    return localities.find(Boolean)?.split('/', 2).join('/') ?? '';
  }
}
