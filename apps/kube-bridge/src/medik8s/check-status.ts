import type { RemediationPolicy } from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import { findCondition } from '@muster/domain/model';
import type { Term } from '@muster/platform/election';
import { holds, kubeTime, type Informer } from '@muster/platform/kube';
import type { Bridge } from '../adapter.ts';
import { Reconciler } from '../reconciler.ts';
import { LOOK_AGAIN_MS } from '../repairs/requests.ts';
import { StatusWriter } from '../repairs/status-writer.ts';
import { nodesOf, type CheckParts } from './budget.ts';
import { conflictWith, misplacedTemplateIn, type MachineCheck } from './machine-api.ts';
import { calmAt, statusOf } from './status.ts';
import { checksOwning, type CheckStatus, type Disablement, type NodeHealthCheck } from './types.ts';

const MERGE_MS = 100;

/** The events for a condition that comes to hold, and for one that ceases to. */
const TRANSITIONS = [
  { type: 'Disabled', rises: 'Disabled', falls: 'Enabled' },
  { type: 'StormActive', rises: 'StormRecoveryStarted', falls: 'StormRecoveryEnded' },
  { type: 'StormCooldownActive', rises: 'StormRecoveryCooldownStarted', falls: undefined },
];

/** Keeps the status and events of each managed check in step with its policy, its templates and its requests. */
export function reportOnChecks(
  term: Term,
  bridge: Bridge,
  parts: CheckParts,
  machineChecks: Informer<MachineCheck>,
): void {
  const { checks, targets, repairer } = parts;
  const { requests } = repairer;
  const writer = new StatusWriter(checks.source);
  const lookedAt = new Map<string, { version: string; at: number; problem: Disablement | undefined }>();

  async function templateProblem(check: NodeHealthCheck, policy: RemediationPolicy): Promise<Disablement | undefined> {
    const { name, uid, generation } = check.metadata;
    const version = `${uid} ${generation}`;
    const known = lookedAt.get(name);
    if (known?.version === version && term.clock.now() < known.at + LOOK_AGAIN_MS) return known.problem;
    const at = term.clock.now();
    const steps = policy.spec.steps.flatMap(({ template }) => template ?? []);
    const found = await Promise.all(steps.map((step) => requests.readTemplate(step)));
    const problem = misplacedTemplateIn(steps) ?? found.find((each) => 'reason' in each);
    // Until its requests are listed, a check would seem to have none.
    if (!problem) await Promise.all(steps.map((step) => requests.watchOf(step)));
    lookedAt.set(name, { version, at, problem });
    return problem;
  }

  function announce(check: NodeHealthCheck, policy: RemediationPolicy, next: CheckStatus): void {
    const { status } = policy;
    const { resourceVersion } = check.metadata;
    const allowed = findCondition(status.conditions, 'RemediationAllowed');
    for (const { type, rises, falls } of TRANSITIONS) {
      const isSo = holds(next.conditions, type);
      const reason = isSo ? rises : falls;
      if (reason === undefined || isSo === holds(check.status?.conditions, type)) continue;
      const message = (type === 'Disabled' ? next.reason : allowed?.message) ?? '';
      bridge.recorder[isSo ? 'warn' : 'note'](check, { reason, message, occasion: resourceVersion });
    }
    if (allowed?.reason === 'TooManyUnhealthy' && status.unhealthy > 0)
      checks.warnOf(check, 'RemediationSkipped', allowed);
    const inDoubt = findCondition(status.conditions, 'InDoubt');
    if (inDoubt?.status === 'True') checks.warnOf(check, 'RemediationSkipped', inDoubt);
    checks.warnOfTroubles(check, policy);
  }

  async function reconcile(key: string): Promise<number | undefined> {
    const check = checks.source.get(key);
    const policy = check && checks.policyOf(check);
    if (!check || !bridge.manages(check) || !policy) return void lookedAt.delete(key);
    if (!checks.isCurrent(policy)) return undefined;
    const ofTemplates = await templateProblem(check, policy);
    const problem = conflictWith([...machineChecks.values()]) ?? ofTemplates;
    const now = term.clock.now();
    const nodes = nodesOf(parts, policy, now);
    await writer.write(check, (current) => {
      const next = statusOf({ check: current, policy, nodes, problem, now });
      announce(current, policy, next);
      const { status = {} } = current;
      if (isSame({ ...status, ...next }, status)) return undefined;
      return { ...next, unhealthyNodes: next.unhealthyNodes ?? null, lastUpdateTime: kubeTime(now) };
    });
    const lookAgainAt = (lookedAt.get(key)?.at ?? now) + LOOK_AGAIN_MS;
    return Math.min(...[lookAgainAt, calmAt(policy)].filter((at) => at === lookAgainAt || at > now)) - now;
  }

  const queue = new Reconciler(term, 'status-nodehealthchecks', [checks.source, targets.source], reconcile);
  checks.imports.changes.on(term.scope, (key) => queue.addSoon(key, MERGE_MS));
  machineChecks.changes.on(term.scope, () => queue.addAll(checks.source.keys()));

  /** By Node: the checks that selected it or had a request for it at its last pass. They must learn when that ends. */
  const concerned = new Map<string, string[]>();
  repairer.changes.on(term.scope, (node) => {
    const selecting = targets.policiesOf(node).flatMap((policy) => checks.imports.sourceKeyOf(policy) ?? []);
    const keys = [...selecting, ...requests.of(node).flatMap(checksOwning)];
    for (const key of [...(concerned.get(node) ?? []), ...keys]) queue.addSoon(key, MERGE_MS);
    if (keys.length > 0) concerned.set(node, keys);
    else concerned.delete(node);
  });
}
