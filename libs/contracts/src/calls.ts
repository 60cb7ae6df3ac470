import type { Codec } from './codec.ts';
import * as messages from './generated/messages.ts';
import { allKinds, type Kind } from './kinds.ts';
import { toToken } from './subjects.ts';

/**
 * One kind of message with its reply. Its subject is `muster.v1.<family>.<namespace>.<name>.<method>`, where the
 * namespace and name are the sender's, except in a command, where they are those of the agent that it is for.
 */
export interface Call<Request, Reply> {
  readonly family: 'api' | 'agent' | 'command';
  readonly method: string;
  /** Who answers, for error messages. */
  readonly receiver: string;
  readonly request: Codec<Request>;
  readonly reply: Codec<Reply>;
}

const family =
  (name: Call<unknown, unknown>['family']) =>
  <Request, Reply>(
    method: string,
    receiver: string,
    request: Codec<Request>,
    reply: Codec<Reply>,
  ): Call<Request, Reply> => ({ family: name, method, receiver, request, reply });

const api = family('api');
const fromAgent = family('agent');
const toAgent = family('command');
const { Empty } = messages;

/** From an agent to the control plane. Released agents depend on these. */
export const agentCalls = {
  hello: fromAgent('hello', 'registration', messages.Hello, messages.Welcome),
  leave: fromAgent('leave', 'registration', messages.Leave, Empty),
  report: fromAgent('report', 'health-aggregation', messages.Report, Empty),
  heartbeat: fromAgent('heartbeat', 'health-aggregation', messages.Heartbeat, Empty),
  readConsul: fromAgent('read-consul', 'consul-api', messages.ConsulRead, messages.ConsulAnswer),
};

/** From the control plane to an agent. */
export const commands = {
  directive: toAgent('directive', 'agent', messages.Directive, Empty),
  dismiss: toAgent('dismiss', 'agent', messages.Dismiss, Empty),
  runChecks: toAgent('run-checks', 'agent', messages.RunChecks, messages.CheckResults),
  setTtlCheck: toAgent('set-ttl-check', 'agent', messages.SetTtlCheck, Empty),
  /** Any process of that name answers, with or without a session. */
  ping: toAgent('ping', 'agent', Empty, Empty),
  runAction: toAgent('run-action', 'agent', messages.RunAction, messages.StepResult),
};

/** Between services. */
export const apiCalls = {
  apply: (kind: Kind) => api(`apply-${kind.plural}`, kind.service, messages.ApplyResource, messages.WriteResult),
  delete: (kind: Kind) => api(`delete-${kind.plural}`, kind.service, messages.DeleteResource, messages.WriteResult),
  release: api('release', 'registration', messages.Release, Empty),
  pingRegistration: api('ping-registration', 'registration', Empty, Empty),
  setCheck: api('set-check', 'health-aggregation', messages.SetCheck, Empty),
  resumeSilent: api('resume-silent', 'health-aggregation', Empty, messages.Resumed),
  // The rights in a deployed nats.conf name the method, so it keeps its word.
  confirm: api('vouch', 'health-aggregation', messages.Confirm, messages.Confirmation),
  lease: api('lease', 'health-aggregation', messages.AgentName, messages.LeaseState),
  enableWebhook: api('enable-webhook', 'notifier', messages.WebhookOrder, messages.Tally),
  resendEvents: api('resend-events', 'notifier', messages.WebhookOrder, messages.Tally),
  discardEvents: api('discard-events', 'notifier', messages.WebhookOrder, messages.Tally),
  putToken: api('put-token', 'auth', messages.Token, messages.WriteResult),
  revokeToken: api('revoke-token', 'auth', messages.TokenName, messages.WriteResult),
  setBrake: api('set-brake', 'remediation', messages.RepairBrake, messages.WriteResult),
  retryRepairs: api('retry-repairs', 'remediation', messages.RetryRepairs, messages.Tally),
  outputProgress: api('output-progress', 'gateway', messages.OutputProgress, Empty),
  failStep: api('fail-step', 'remediation', messages.FailStep, Empty),
};

/** From a prober to the control plane. */
export const proberCalls = {
  heartbeat: api('prober-heartbeat', 'health-aggregation', messages.ProberHeartbeat, messages.ProberShare),
  fetch: api('prober-fetch', 'health-aggregation', messages.FetchTargets, messages.TargetPage),
  report: api('prober-report', 'health-aggregation', messages.ProberReport, Empty),
};

/** To the Kubernetes bridge of one cluster. */
export const bridgeCalls = {
  confirm: (cluster: string) =>
    api(`bridge.${toToken(cluster)}.vouch`, 'kube-bridge', messages.Confirm, messages.Confirmation),
  /** Carries out the repair's latest step. It is safe to repeat. */
  carryOut: (cluster: string) =>
    api(`bridge.${toToken(cluster)}.carry-out`, 'kube-bridge', messages.Remediation, messages.StepResult),
};

/** Every call that a service answers, but for a bridge's. */
export function callsTo(service: string): Call<unknown, unknown>[] {
  const writes = allKinds.flatMap((kind) => [apiCalls.apply(kind), apiCalls.delete(kind)]);
  const all = [...[agentCalls, apiCalls, proberCalls].flatMap((calls) => Object.values<unknown>(calls)), ...writes];
  return (all as Call<unknown, unknown>[]).filter(({ receiver }) => receiver === service);
}
