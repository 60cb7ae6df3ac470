import {
  apiCalls,
  bridgeCalls,
  commands,
  kinds,
  StepResult,
  type HealthEvent,
  type Remediation,
  type StepRecord,
} from '@muster/contracts';
import { formatDuration, formatTime, hasCode, LONGEST_TIMER_MS, messageOf, SECOND } from '@muster/contracts/core';
import { isLost } from '@muster/domain/remediation';
import type { Term } from '@muster/platform/election';
import { call } from '@muster/platform/nats';
import { readOne } from '@muster/platform/store';
import { post } from '@muster/platform/webhooks';
import type { StepExecutor } from './ports.ts';
import type { View } from './view.ts';

const CONFIRM_OPTIONS = { timeoutMs: 2 * SECOND };
/** An agent answers within two seconds, done or not. */
const ACTION_TIMEOUT_MS = 5 * SECOND;
/** By this much at most, a difference between the clocks can bring a repair forward. */
const MOST_SKEW_MS = SECOND;

const result = (state: string, message: string, output = ''): StepResult => ({ state, message, output });
const resultOfError = (error: unknown): StepResult =>
  result(hasCode(error, 'unavailable') ? 'retry' : 'failed', messageOf(error));

/** In whole seconds, so that the reason does not change with each question. */
const describeSkew = (aheadMs: number): string =>
  `remediation's clock is ${formatDuration(Math.round(aheadMs / SECOND) * SECOND)} ahead of health-aggregation's, ` +
  "so timeouts would end early; set their hosts' clocks";

/** Reaches health-aggregation, agents, webhooks and bridges. */
export class BusStepExecutor implements StepExecutor {
  constructor(
    private readonly term: Term,
    private readonly view: View,
  ) {}

  async blockingReason({ namespace, workload, cluster }: HealthEvent): Promise<string | undefined> {
    const observers = [...(cluster === '' ? [] : [bridgeCalls.confirm(cluster)]), apiCalls.confirm];
    try {
      for (const observer of observers) {
        const askedAt = this.term.clock.now();
        const { blockingReason, position, time } = await call(
          this.term.bus,
          observer,
          { namespace, workload },
          CONFIRM_OPTIONS,
        );
        if (blockingReason !== '') return blockingReason;
        const aheadMs = time === undefined ? 0 : askedAt - Date.parse(time);
        if (aheadMs > MOST_SKEW_MS) return describeSkew(aheadMs);
        await this.view.events.watch.reach(position);
      }
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }

  send(repair: Remediation, event: HealthEvent): Promise<StepResult> {
    return this.#send(repair, event).catch(resultOfError);
  }

  poll(repair: Remediation): Promise<StepResult> {
    return this.#runAction(repair, true).catch((error: unknown) => result('retry', messageOf(error)));
  }

  async retire({ namespace, agent, workload, expiredSession: session }: HealthEvent): Promise<void> {
    if (session) await call(this.term.bus, apiCalls.release, { namespace, agent, session, workloads: [workload] });
  }

  async #send(repair: Remediation, event: HealthEvent): Promise<StepResult> {
    const { steps } = repair.status;
    const record = steps.at(-1);
    const step = repair.spec.steps[steps.length - 1];
    if (!step || !record) return StepResult.create({ state: 'failed' });
    const { namespace, name } = repair.metadata;
    this.term.log.info(
      { namespace, repair: name, policy: repair.spec.policy, step: steps.length, id: record.id },
      'sending a repair step',
    );

    if (step.agent)
      return isLost(event) ? result('failed', `its agent ${record.agent} is lost`) : this.#runAction(repair, false);
    if (step.webhook) return this.#post(step.webhook.name, repair, record, event);
    if (event.cluster === '')
      return result('retry', 'it needs the Kubernetes bridge, and none has imported this workload');
    return call(this.term.bus, bridgeCalls.carryOut(event.cluster), repair);
  }

  async #runAction({ metadata: { namespace }, spec, status }: Remediation, resume: boolean): Promise<StepResult> {
    const { bus } = this.term;
    const { id = '', agent: name = '', deadline = '', started = '', tries = 0 } = status.steps.at(-1) ?? {};
    const agent = await readOne(bus, kinds.Agent, kinds.Agent.key(namespace, name));
    if (!agent) return result(resume ? 'accepted' : 'failed', `its agent ${name} has left`);
    if (!this.term.isLeading()) return result('retry', 'the remediation service is handing over');
    const action = spec.steps[status.steps.length - 1]?.agent?.action ?? '';
    const timeoutMs = Math.min(Math.max(1, Date.parse(deadline) - this.term.clock.now()), LONGEST_TIMER_MS);
    const ageMs = tries > 1 ? Math.max(1, Math.ceil(this.term.clock.now() - Date.parse(started))) : 0;
    const request = { session: agent.status.session, id, workload: spec.workload, action, timeoutMs, resume, ageMs };
    return call(bus, commands.runAction, request, { to: { namespace, name }, timeoutMs: ACTION_TIMEOUT_MS });
  }

  async #post(
    name: string,
    { metadata, spec, status }: Remediation,
    { id, started, deadline }: StepRecord,
    event: HealthEvent,
  ): Promise<StepResult> {
    const { namespace } = metadata;
    const webhook = this.view.webhooks.get(kinds.Webhook.key(namespace, name));
    if (!webhook) return result('failed', `there is no Webhook ${namespace}/${name}; apply it`);
    const { policy, attempt, reason, message } = spec;
    const data = {
      namespace,
      repair: metadata.name,
      policy,
      attempt,
      step: status.steps.length,
      deadline,
      reason,
      message,
      workload: spec.workload,
      health: event,
    };
    const body = { type: 'dev.muster.repair.requested', timestamp: started, data };
    const receipt = await post(webhook.spec, { id, body }, this.term.scope);
    return {
      ...result(receipt.outcome === 'refused' ? 'failed' : receipt.outcome, receipt.message, receipt.answer),
      retryAt: receipt.retryAt === undefined ? undefined : formatTime(receipt.retryAt),
    };
  }
}
