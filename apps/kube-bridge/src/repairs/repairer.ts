import {
  apiCalls,
  kinds,
  type Remediation,
  type RemediationPolicy,
  type StepResult,
  type TemplateStep,
} from '@muster/contracts';
import { hasCode, messageOf, SECOND } from '@muster/contracts/core';
import { differsFromIncumbent, isImportedCheck } from '@muster/domain/model';
import { evaluateTarget, selects, targetOf, termsOf } from '@muster/domain/remediation';
import type { Term } from '@muster/platform/election';
import { conditionIn, holds, keyOf, kubeTime, nameIn, type KubeObject } from '@muster/platform/kube';
import { call } from '@muster/platform/nats';
import { Emitter } from '@muster/platform/runtime';
import { CLUSTER_LABEL, MANAGE_ANNOTATION, type Bridge } from '../adapter.ts';
import { gaugeDisagreements } from '../disagreements.ts';
import { Reconciler } from '../reconciler.ts';
import type { Checks } from './checks.ts';
import { REQUEST_CREATED, type TargetState, type Dialect, type Evaluation, type DueStep } from './dialect.ts';
import { accepted, failed, retry } from './dispatcher.ts';
import {
  hasRunItsCourse,
  isMadeFrom,
  POLICY_ANNOTATION,
  REPAIR_ANNOTATION,
  spentAt,
  stepFor,
  TIMED_OUT,
} from './request-rules.ts';
import { RemediationRequests, requestKindOf, type RepairRequest } from './requests.ts';
import type { Targets } from './targets.ts';

const TRY_AGAIN_MS = 2 * SECOND;

/** Carries out the steps that the engine sends, and keeps Kubernetes in step with its records. It lasts for a term. */
export class Repairer<T extends KubeObject> {
  readonly requests: RemediationRequests;
  /** Fires with a target's key after each pass. */
  readonly changes = new Emitter<string>();
  readonly #queue: Reconciler;
  /** The targets on which Muster and the controller that it runs beside disagree. */
  readonly #differing = new Set<string>();

  constructor(
    private readonly term: Term,
    private readonly bridge: Bridge,
    private readonly targets: Targets<T>,
    private readonly dialect: Dialect<T>,
    private readonly name: string,
  ) {
    const { scope } = term;
    const { imports, source } = targets;
    this.requests = new RemediationRequests(term, bridge.api, name, (request) => dialect.targetKeyOf(request));
    this.#queue = new Reconciler(term, `repair-${name}`, [source], (key) => this.#pass(key));
    for (const changes of [targets.changes, this.requests.changes]) changes.on(scope, (key) => this.#queue.add(key));
    targets.repairs.changes.on(scope, ({ current }) => current && this.#onRepair(current));
    targets.policies.changes.on(scope, ({ previous, current }) => this.#onPolicy(previous, current));
    for (const repair of targets.repairs.values()) this.#onRepair(repair);
    for (const policy of targets.policies.values()) this.#onPolicy(undefined, policy);

    bridge.dispatcher.register(scope, {
      blockingReason: (workload) => {
        const key = imports.sourceKeyOf(workload);
        return key === undefined ? undefined : targets.blockingReason(key);
      },
      carryOut: (repair, workload) => {
        const key = imports.sourceKeyOf(workload);
        const policy = this.policyOf(repair);
        if (key === undefined || !policy || !dialect.serves(policy)) return undefined;
        return this.#carryOut(key, policy, repair).catch((error: unknown) => retry(messageOf(error)));
      },
    });
  }

  /** For an adapter that imports checks. Nothing is written for one while its policy lags behind it. */
  follow<C extends KubeObject>(checks: Checks<C>, countDiffering = (): number => this.#differing.size): void {
    const { scope } = this.term;
    const writable = new Set<string>();
    checks.imports.changes.on(scope, (key) => {
      const [policy] = checks.imports.of(kinds.RemediationPolicy, key);
      if (!policy || checks.refusal(policy) !== undefined) writable.delete(key);
      else if (!writable.has(key)) {
        writable.add(key);
        const requested = this.requests.all().map((request) => this.dialect.targetKeyOf(request));
        this.#queue.addAll([...this.targets.selectedBy(policy), ...requested]);
      }
    });
    checks.source.syncChanges.on(scope, () => writable.clear());
    gaugeDisagreements(this.term, this.name, countDiffering);
  }

  policyOf({ metadata, spec }: Remediation): RemediationPolicy | undefined {
    return this.targets.policies.get(kinds.RemediationPolicy.key(metadata.namespace, spec.policy));
  }

  /** Whether Muster made the request for this policy, or has taken it over with the policy's check. */
  isOwn(request: RepairRequest, policy: RemediationPolicy): boolean {
    const claim = this.#claimOn(request, POLICY_ANNOTATION);
    return claim === undefined ? this.dialect.inherits(request, policy) : claim === keyOf(policy.metadata);
  }

  evaluate(key: string, policy: RemediationPolicy, now: number): Evaluation | undefined {
    const event = this.targets.eventOf(key);
    if (!event || !selects(policy, event)) return undefined;
    return { policy, verdict: evaluateTarget(targetOf(event), termsOf(policy.spec), now) };
  }

  #onRepair({ metadata, spec, status }: Remediation): void {
    if (spec.cluster !== this.bridge.cluster) return;
    const workload = this.bridge.store.table(kinds.Workload).get(kinds.Workload.key(metadata.namespace, spec.workload));
    const key = workload && this.targets.imports.sourceKeyOf(workload);
    if (workload && key === undefined) return;
    for (const { template } of spec.steps.slice(0, status.steps.length)) if (template) this.requests.watch(template);
    if (key !== undefined) this.#queue.add(key);
  }

  #onPolicy(previous: RemediationPolicy | undefined, current: RemediationPolicy | undefined): void {
    const stateOf = (policy: RemediationPolicy | undefined): string =>
      [
        policy?.metadata.uid,
        policy?.metadata.generation,
        holds(policy?.status.conditions, 'RemediationAllowed'),
      ].join();
    if (stateOf(previous) === stateOf(current)) return;
    const isRedefined = previous?.metadata.generation !== current?.metadata.generation;
    for (const policy of [previous, current]) {
      if (!policy || !this.dialect.serves(policy)) continue;
      const keys = this.targets.selectedBy(policy);
      this.#queue.addAll(isRedefined ? keys : keys.filter((key) => this.targets.activeRepairOf(key)));
      if (policy !== current || policy.spec.dryRun || !this.#isImported(policy)) continue;
      for (const { template } of policy.spec.steps) if (template) this.requests.watch(template);
    }
  }

  #isImported(policy: RemediationPolicy): boolean {
    return isImportedCheck(policy) && policy.status.managedBy === this.bridge.manager;
  }

  #claimOn({ metadata }: RepairRequest, annotation: string): string | undefined {
    return metadata.labels?.[CLUSTER_LABEL] === this.bridge.cluster ? metadata.annotations?.[annotation] : undefined;
  }

  #makerOf(request: RepairRequest): Remediation | undefined {
    const { namespace = '', name } = nameIn(this.#claimOn(request, REPAIR_ANNOTATION) ?? '');
    return this.targets.repairs.get(kinds.Remediation.key(namespace, name));
  }

  /** `annotated` is the object whose annotation lets a native policy write. */
  #refusal(policy: RemediationPolicy, target: T | undefined, annotated: KubeObject | undefined): string | undefined {
    const refusal = this.dialect.refusal(policy, target);
    if (refusal !== undefined || this.#isImported(policy)) return refusal;
    if (policy.spec.paused || policy.spec.dryRun) return 'its policy is paused, or a dry run';
    if (annotated && this.bridge.manages(annotated)) return undefined;
    const cure = `annotate it ${MANAGE_ANNOTATION}=true, or name its adapter in the bridge's --manage`;
    return `the ${this.targets.source.type.kind} is not managed; ${cure}`;
  }

  async #carryOut(key: string, policy: RemediationPolicy, repair: Remediation): Promise<StepResult> {
    const target = this.targets.source.get(key);
    const { verdict } = this.evaluate(key, policy, this.term.clock.now()) ?? {};
    if (!target || !verdict || !this.targets.isCurrent(key)) return retry('it has only just changed');
    const refusal = this.#refusal(policy, target, target);
    if (refusal !== undefined) return retry(refusal);
    const due = { target, policy, repair, verdict };
    const step = repair.spec.steps[repair.status.steps.length - 1];
    if (step?.deleteMachine ?? step?.powerCycle)
      return this.dialect.actOnMachine?.(due, step) ?? failed("that step is only for OpenShift's Machines");
    if (!step?.template) return this.dialect.markForOwner(due);
    // A remediator must be told to stop before the next one starts.
    for (const request of this.requests.of(key)) if (this.isOwn(request, policy)) await this.#markEnd(request, repair);
    return this.#request(due, this.dialect.locate?.(step.template, target) ?? step.template);
  }

  async #request(due: DueStep<T>, step: TemplateStep): Promise<StepResult> {
    const { bridge, dialect, requests } = this;
    const { target, policy, repair } = due;
    const template = await requests.readTemplate(step);
    if (!('metadata' in template)) {
      await dialect.report(due, template);
      return retry(template.message);
    }
    const watch = await requests.watchOf(step);
    if (typeof watch === 'string') return retry(watch);

    const metadata = dialect.draft(due, template);
    const kind = requestKindOf(step);
    const title = `the ${kind} ${keyOf(metadata)}`;
    const existing =
      requests.of(keyOf(target.metadata)).find((each) => isMadeFrom(each, step) && this.isOwn(each, policy)) ??
      (await bridge.api.get<RepairRequest>(watch, metadata));
    if (existing) return this.#takeOver(existing, step, policy);

    const owners = (await dialect.moreOwners?.(due, metadata.namespace)) ?? [];
    if (typeof owners === 'string') return retry(owners);
    const ownerReferences = [...(metadata.ownerReferences ?? []), ...owners];
    const obstacle = await dialect.prepare?.(due, requests);
    if (obstacle !== undefined) return retry(obstacle);
    if (!this.term.isLeading()) return retry('the bridge is handing over');
    const annotations = {
      ...metadata.annotations,
      [POLICY_ANNOTATION]: keyOf(policy.metadata),
      [REPAIR_ANNOTATION]: keyOf(repair.metadata),
      // It lets the request be cleared away once its target is gone.
      [MANAGE_ANNOTATION]: target.metadata.annotations?.[MANAGE_ANNOTATION],
    };
    const labels = { ...metadata.labels, [CLUSTER_LABEL]: bridge.cluster };
    const { spec } = template.spec.template;
    const body = {
      apiVersion: step.apiVersion,
      kind,
      metadata: { ...metadata, labels, annotations, ownerReferences },
      spec,
    };
    try {
      await bridge.api.create(watch, body);
    } catch (error) {
      if (hasCode(error, 'conflict')) throw error;
      await dialect.report(due, { reason: 'RemediationRequestCreationFailed', message: messageOf(error) });
      return (hasCode(error, 'invalid') ? failed : retry)(messageOf(error));
    }
    await dialect.report(due, { reason: REQUEST_CREATED, message: `${title} was created` });
    return accepted(`${title} was created`);
  }

  #takeOver(request: RepairRequest, step: TemplateStep, policy: RemediationPolicy): StepResult {
    const { deletionTimestamp, annotations } = request.metadata;
    const title = `the ${request.kind} ${keyOf(request.metadata)}`;
    if (!this.isOwn(request, policy)) return retry(`${title} is someone else's; wait for it to go, or delete it`);
    if (deletionTimestamp || hasRunItsCourse(this.#makerOf(request)))
      return retry(`${title} of an earlier repair has yet to go`);
    if (!isMadeFrom(request, step)) return failed(`${title} was made from another template of that kind`);
    return annotations?.[TIMED_OUT] ? failed(`${title} has timed out already`) : accepted(`${title} exists`);
  }

  async #pass(key: string): Promise<number | undefined> {
    const { targets, dialect } = this;
    const now = this.term.clock.now();
    const target = targets.source.get(key);
    this.#differing.delete(key);
    if (target && !targets.isCurrent(key)) return undefined;

    const policies = targets.policiesOf(key).filter((policy) => dialect.serves(policy));
    const all = target ? policies.flatMap((policy) => this.evaluate(key, policy, now) ?? []) : [];
    const observed = all.flatMap(({ policy, verdict }) => (isImportedCheck(policy) ? verdict.standing : []));
    if (differsFromIncumbent(observed, targets.stored(key)?.metadata.annotations ?? {})) this.#differing.add(key);

    const evaluations = all.filter(({ policy }) => this.#refusal(policy, target, target) === undefined);
    const found = this.targets.activeRepairOf(key);
    const evaluation = evaluations.find(({ policy }) => policy.metadata.name === found?.spec.policy);
    const active = evaluation && found;
    const wakeUps = all.map(({ verdict }) => verdict.wakeAt);
    const requests: RepairRequest[] = [];
    for (const request of this.requests.of(key)) {
      // The policy that made a request may no longer select its target.
      const policy = targets
        .policiesIn(targets.placeOf(key).namespace)
        .find((each) => dialect.serves(each) && this.isOwn(request, each));
      if (!this.#mayTouch(request, policy, target)) continue;
      requests.push(request);
      wakeUps.push(await this.#reconcileRequest(key, request, policy, found));
    }
    if (target && active) wakeUps.push(await this.#repeat(key, { ...evaluation, target, repair: active }, requests));
    const others = all.filter((each) => !evaluations.includes(each));
    const state: TargetState<T> = { key, target, evaluations, others, active, requests, now };
    wakeUps.push(await dialect.reconcile?.(state, this.requests));
    this.changes.emit(key);
    const wakeAt = Math.min(...wakeUps.map((at) => at ?? Infinity));
    return wakeAt === Infinity ? undefined : Math.max(0, wakeAt - this.term.clock.now());
  }

  #mayTouch(request: RepairRequest, policy: RemediationPolicy | undefined, target: T | undefined): boolean {
    if (policy) return this.#refusal(policy, target, target ?? request) === undefined;
    const maker = this.#makerOf(request);
    return maker !== undefined && !this.policyOf(maker) && this.bridge.manages(target ?? request);
  }

  async #reconcileRequest(
    key: string,
    request: RepairRequest,
    policy: RemediationPolicy | undefined,
    active: Remediation | undefined,
  ): Promise<number | undefined> {
    if (request.metadata.deletionTimestamp || !this.term.isLeading()) return undefined;
    const event = this.targets.source.get(key) && this.targets.eventOf(key);
    const isUnderRepair = active !== undefined && active.spec.policy === policy?.metadata.name;
    const at = spentAt({ request, event, policy, maker: this.#makerOf(request), isUnderRepair });
    if (at <= this.term.clock.now()) {
      await this.requests.delete(request);
      if (policy) this.dialect.removed?.(request, policy);
      return undefined;
    }
    if (!isUnderRepair) return at;
    await this.#markEnd(request, active);
    const step = stepFor(request, active);
    const success = conditionIn(request.status?.conditions, 'Succeeded');
    if (step?.state === 'accepted' && step.ended === '' && success?.status === 'False') {
      const { namespace, name } = active.metadata;
      const message = [`its ${request.kind} has failed`, success.message ?? ''].filter(Boolean).join(': ');
      await call(this.term.bus, apiCalls.failStep, { namespace, repair: name, id: step.id, message });
    }
    return undefined;
  }

  async #markEnd(request: RepairRequest, repair: Remediation): Promise<void> {
    const step = stepFor(request, repair);
    const isGivenUp = step?.state === 'timed-out' || (step?.state === 'failed' && repair.spec.steps.length > 1);
    if (!isGivenUp || request.metadata.annotations?.[TIMED_OUT] || holds(request.status?.conditions, 'Succeeded'))
      return;
    await this.requests.annotate(request, { [TIMED_OUT]: kubeTime(step.ended) });
  }

  /** A step may wait for ever, so a request that has vanished is made again while the policy would still make it. */
  async #repeat(key: string, due: DueStep<T>, requests: readonly RepairRequest[]): Promise<number | undefined> {
    const { policy, repair, verdict } = due;
    const template = repair.spec.steps[repair.status.steps.length - 1]?.template;
    const isDue =
      template !== undefined &&
      repair.status.steps.at(-1)?.state === 'accepted' &&
      verdict.standing === 'unhealthy' &&
      holds(policy.status.conditions, 'RemediationAllowed') &&
      !requests.some((request) => isMadeFrom(request, template));
    if (!isDue) return undefined;
    if ((await this.targets.blockingReason(key)) === '') await this.#carryOut(key, policy, repair);
    return this.term.clock.now() + TRY_AGAIN_MS;
  }
}
