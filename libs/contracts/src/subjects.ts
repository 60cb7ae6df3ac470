// Every subject on the bus. Names are validated before they get here, so none holds a space or a wildcard, and only a
// service's holds `_`.
import { foldService } from './core/names.ts';

/** Who a client of the bus is: an agent, or, with an empty namespace, a service. */
export interface Identity {
  readonly namespace: string;
  readonly name: string;
}

export const toToken = (name: string): string =>
  name === '' ? '_' : name.includes('.') ? name.replaceAll('.', '_') : name;
export const fromToken = (token: string): string =>
  token === '_' ? '' : token.includes('_') ? token.replaceAll('_', '.') : token;

/** `_` stands for a dot, so an underscore needs a character of its own. */
const toServiceToken = (service: string): string =>
  toToken(foldService(service.includes('_') ? service.replaceAll('_', '~') : service));
export const fromServiceToken = (token: string): string => fromToken(token).replaceAll('~', '_');

export const healthSubject = (namespace: string, service: string, workload: string): string =>
  `muster.v1.health.${namespace}.${toServiceToken(service)}.${toToken(workload)}`;

export const serviceSubject = (namespace: string, service: string): string =>
  `muster.v1.service.${namespace}.${toServiceToken(service)}`;

export const resourceSubject = (plural: string, namespace: string, name: string): string =>
  `muster.v1.resource.${plural}.${toToken(namespace)}.${toToken(name)}`;

export const BRAKE_SUBJECT = resourceSubject('brakes', '', 'repairs');

export const COVERAGE_SUBJECT = resourceSubject('coverage', '', 'uptime');

export const uptimeSubject = (namespace: string, service: string): string =>
  `muster.v1.resource.uptimes.${namespace}.${toServiceToken(service)}`;

export const auditSubject = (day: string, id: string): string => `muster.v1.resource.audit.${day}.${id}`;

export const progressSubject = (namespace: string, webhook: string): string =>
  resourceSubject('deliveries', namespace, webhook);

export const refusedSubject = (namespace: string, webhook: string, event: string): string =>
  `${resourceSubject('refusals', namespace, webhook)}.${event}`;

/** An agent's credential has a namespace, and a token none. */
export const tokenSubject = (namespace: string, id: string): string => resourceSubject('tokens', namespace, id);

/** The JetStream consumer of a durable subscription. Both are DNS labels; the namespace is empty for all. */
export const subscriptionConsumer = (namespace: string, name: string): string => `subscription_${namespace}_${name}`;

/** Undefined for a consumer that is no subscription's. */
export const namespaceOfSubscription = (consumer: string): string | undefined =>
  /^subscription_([a-z0-9-]*)_[\w-]+$/.exec(consumer)?.[1];

export const exportProblemSubject = (namespace: string, workload: string, bridge: string): string =>
  `${resourceSubject('exportproblems', namespace, workload)}.${toToken(bridge)}`;

export const watchedAgentSubject = (namespace: string, agent: string): string =>
  resourceSubject('watchedagents', namespace, agent);

export const leaseSubject = (service: string): string => `muster.v1.lease.${service}`;

export const presenceSubject = (service: string, replica: string): string => `muster.v1.presence.${service}.${replica}`;

/** The namespace and name in a health, service or resource subject. */
export function namesIn(subject: string): { namespace: string; name: string } {
  const [, , family, first = '', second = '', third = ''] = subject.split('.');
  if (family === 'resource') return { namespace: fromToken(second), name: fromToken(third) };
  return { namespace: first, name: family === 'health' ? fromToken(third) : fromServiceToken(second) };
}

/** The two tokens that stand for a client in its subjects and its inbox. */
export const identityTokens = ({ namespace, name }: Identity): string => `${toToken(namespace)}.${toToken(name)}`;

export const inboxPrefix = (tokens: string): string => `_INBOX.${tokens}`;
