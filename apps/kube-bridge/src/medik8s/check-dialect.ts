import type { RemediationPolicy } from '@muster/contracts';
import { MINUTE } from '@muster/contracts/core';
import { holds, keyOf, kubeTime, ownerReferenceTo, type OwnerReference } from '@muster/platform/kube';
import type { Bridge } from '../adapter.ts';
import { nodeRequests } from '../nodes/node-dialect.ts';
import { CONFIRMED_HEALTHY, isControlPlane, NODES, type Node } from '../nodes/types.ts';
import type { Checks } from '../repairs/checks.ts';
import {
  REQUEST_CREATED,
  type TargetState,
  type Dialect,
  type DueStep,
  type RequestMetadata,
} from '../repairs/dialect.ts';
import { TIMED_OUT } from '../repairs/request-rules.ts';
import type { RemediationRequests, RepairRequest, Template } from '../repairs/requests.ts';
import { leaseTermsOf, NodeLeases } from './leases.ts';
import { owningMachineOf } from './machine-api.ts';
import { checksOwning, type NodeHealthCheck } from './types.ts';

const CONTROL_PLANE_REQUEST = 'remediation.medik8s.io/isControlPlaneNode';
const HEALTHY_DELAY = 'remediation.medik8s.io/healthy-delay';
const EXCLUDE = 'remediation.medik8s.io/exclude-from-remediation';

const holderFor = (check: string): string => `NodeHealthCheck-${check}`;
const holderOf = ({ status }: RemediationPolicy): string => holderFor(status.source?.name ?? '');

/** Repairs as the node-healthcheck-operator asks for them. */
export class CheckDialect implements Dialect<Node> {
  readonly targetKeyOf = nodeRequests.targetKeyOf;
  readonly markForOwner = nodeRequests.markForOwner;
  readonly #leases: NodeLeases;
  /** By Node: in whose name its lease may be held. One that a restart forgets runs out by itself. */
  readonly #holders = new Map<string, string>();

  constructor(
    private readonly bridge: Bridge,
    private readonly checks: Checks<NodeHealthCheck>,
  ) {
    this.#leases = new NodeLeases(bridge.api);
  }

  serves(policy: RemediationPolicy): boolean {
    return this.checks.imports.sourceKeyOf(policy) !== undefined;
  }

  refusal(policy: RemediationPolicy): string | undefined {
    return this.checks.refusal(policy);
  }

  inherits({ metadata }: RepairRequest, policy: RemediationPolicy): boolean {
    const uid = this.checks.of(policy)?.metadata.uid;
    return metadata.ownerReferences?.some((owner) => owner.uid === uid) === true;
  }

  draft(due: DueStep<Node>, template: Template): RequestMetadata {
    const check = this.checks.of(due.policy);
    const labels = {
      'app.kubernetes.io/part-of': 'node-healthcheck-controller',
      ...(isControlPlane(due.target) && { [CONTROL_PLANE_REQUEST]: '' }),
    };
    return { ...nodeRequests.draft(due, template), labels, ownerReferences: check && [ownerReferenceTo(check)] };
  }

  async moreOwners(due: DueStep<Node>, namespace: string | undefined): Promise<OwnerReference[] | string> {
    const owners = await owningMachineOf(this.bridge.api, due.target, namespace);
    if (typeof owners === 'string') this.#tellOfWait(due, owners);
    return owners;
  }

  async prepare(due: DueStep<Node>, requests: RemediationRequests): Promise<string | undefined> {
    const obstacle = this.#rivalOf(due.target, requests) ?? (await this.#takeLease(due));
    if (obstacle !== undefined) this.#tellOfWait(due, obstacle);
    return obstacle;
  }

  report({ policy, repair }: DueStep<Node>, { reason, message }: { reason: string; message: string }): void {
    this.#tell(policy, reason === REQUEST_CREATED ? 'note' : 'warn', reason, message, repair.metadata.uid);
  }

  removed({ kind, metadata }: RepairRequest, policy: RemediationPolicy): void {
    this.#tell(policy, 'note', 'RemediationRemoved', `the ${kind} ${keyOf(metadata)} was deleted`, metadata.uid);
  }

  async reconcile(state: TargetState<Node>, store: RemediationRequests): Promise<number | undefined> {
    const { key, target, evaluations, active, requests } = state;
    this.#announce(state);
    const policy = evaluations.find((each) => each.policy.metadata.name === active?.spec.policy)?.policy;
    for (const { policy: each } of evaluations)
      if (requests.some((request) => this.inherits(request, each))) this.#holders.set(key, holderOf(each));

    if (active && policy) {
      const { healthySince } = active.status;
      const delay = healthySince === '' ? undefined : kubeTime(healthySince);
      for (const request of requests) await store.annotate(request, { [HEALTHY_DELAY]: delay });
      return requests.length > 0 ? this.#keepLease(state, policy, store) : undefined;
    }
    if (requests.length > 0) return undefined;
    // The Lease stays with the requests of a check that is paused or handed back.
    const holder = this.#holders.get(key);
    if (store.of(key).some((request) => checksOwning(request).some((name) => holderFor(name) === holder)))
      this.#holders.delete(key);
    await this.#release(key);
    const isWell = evaluations.length > 0 && evaluations.every(({ verdict }) => verdict.standing === 'healthy');
    if (isWell && target?.metadata.annotations?.[CONFIRMED_HEALTHY] !== undefined) {
      const patch = { metadata: { annotations: { [CONFIRMED_HEALTHY]: null } } };
      await this.bridge.api.patch({ apiVersion: 'v1', plural: NODES.plural }, target.metadata, patch);
    }
    return undefined;
  }

  /** The policy keeps its own repairs apart. A request may outlast its repair, or be another check's. */
  #rivalOf(node: Node, requests: RemediationRequests): string | undefined {
    if (!isControlPlane(node)) return undefined;
    const other = requests
      .all()
      .filter(({ metadata }) => metadata.labels?.[CONTROL_PLANE_REQUEST] !== undefined)
      .map(this.targetKeyOf)
      .find((name) => name !== node.metadata.name);
    return other && `the control-plane Node ${other} is being repaired`;
  }

  async #takeLease({ target, policy, repair }: DueStep<Node>): Promise<string | undefined> {
    const { name } = target.metadata;
    this.#holders.set(name, holderOf(policy));
    const held = await this.#leases.hold(name, holderOf(policy), leaseTermsOf(repair).durationMs);
    return typeof held === 'string' ? held : undefined;
  }

  async #keepLease(
    state: TargetState<Node>,
    policy: RemediationPolicy,
    store: RemediationRequests,
  ): Promise<number | undefined> {
    const { key, active, requests, now } = state;
    if (!active || active.status.steps.length === 0) return undefined;
    const { durationMs, giveUpAt } = leaseTermsOf(active);
    if (now < giveUpAt) {
      const held = await this.#leases.hold(key, holderOf(policy), durationMs);
      return Math.min(giveUpAt, typeof held === 'string' ? now + MINUTE : held);
    }
    for (const request of requests) {
      if (request.metadata.annotations?.[TIMED_OUT] || holds(request.status?.conditions, 'Succeeded')) continue;
      await store.annotate(request, { [TIMED_OUT]: kubeTime(now) });
    }
    await this.#release(key);
    return undefined;
  }

  async #release(node: string): Promise<void> {
    const holder = this.#holders.get(node);
    if (holder !== undefined) await this.#leases.release(node, holder);
    this.#holders.delete(node);
  }

  #announce({ key, target, evaluations, active }: TargetState<Node>): void {
    const exclusion = target?.metadata.labels?.[EXCLUDE] ?? 'false';
    for (const { policy, verdict } of evaluations) {
      if (verdict.standing !== 'unhealthy') continue;
      const occasion = `${verdict.dueAt}`;
      this.#tell(policy, 'note', 'DetectedUnhealthy', `${key} is unhealthy: ${verdict.message}`, occasion);
      if (exclusion === 'true')
        this.#tell(policy, 'warn', 'RemediationSkipped', `${key} has the label ${EXCLUDE}`, occasion);
      else if (exclusion !== 'false')
        this.#tell(policy, 'warn', 'InvalidNodeLabel', `${key} has ${EXCLUDE}=${exclusion}; only true excludes it`);
      if (active?.spec.policy === policy.metadata.name && active.status.steps[active.spec.steps.length - 1]?.ended)
        this.#tell(policy, 'warn', 'NoTemplateLeft', `every step has been tried on ${key}`, active.metadata.uid);
    }
  }

  #tellOfWait({ policy, target }: DueStep<Node>, obstacle: string): void {
    this.#tell(policy, 'warn', 'RemediationSkipped', `${target.metadata.name} waits: ${obstacle}`);
  }

  #tell(policy: RemediationPolicy, tone: 'note' | 'warn', reason: string, message: string, occasion?: string): void {
    const check = this.checks.of(policy);
    if (check) this.bridge.recorder[tone](check, { reason, message, occasion });
  }
}
