import { HealthEvent, kinds, Remediation, RemediationPolicyStatus, type RemediationPolicy } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import { serviceKey } from '@muster/domain/incidents';
import { formatProblem, isOfKind, translate } from '@muster/domain/manifests';
import type { FindDependencies } from '@muster/domain/remediation';
import type { ApiObject, Client } from '@muster/sdk/client';
import { reportOn, type PolicyItem, type Report } from './report.ts';

function storedPolicy(object: ApiObject): RemediationPolicy {
  const { manifests, errors } = translate(object, { namespace: 'default' });
  const policy = manifests.find(isOfKind(kinds.RemediationPolicy))?.resource;
  if (policy) return { ...policy, status: RemediationPolicyStatus.create(object.status) };
  const cause = `cannot read the stored policy ${object.metadata.name} (${errors.map(formatProblem).join('; ')})`;
  throw new MusterError('invalid', `${cause}; use the same release of muster as the gateway`);
}

/** A policy that is applied over a stored one goes on with its repairs, attempts and cooldowns. */
function inPlaceOf(stored: ReadonlyMap<string, RemediationPolicy>, { kind, policy }: PolicyItem): PolicyItem {
  const status = stored.get(kinds.RemediationPolicy.keyOf(policy))?.status ?? policy.status;
  return { kind, policy: { ...policy, status: { ...status, source: policy.status.source } } };
}

/** Only the gateway knows of a dependency whose last instance was lost and cleaned up. */
async function readDependencies(client: Client): Promise<FindDependencies> {
  const states = new Map(
    (await client.dependencies()).map(({ namespace, service, down, backAt }) => [
      serviceKey(namespace, service),
      { down, backAt: backAt === undefined ? -Infinity : Date.parse(backAt) },
    ]),
  );
  return ({ namespace, service }) => states.get(serviceKey(namespace, service));
}

/** Plans the given policies, or else those stored in `scope`, against the running fleet. */
export async function planLive(
  client: Client,
  given: readonly PolicyItem[] | undefined,
  { scope, now }: { scope: string | undefined; now: number },
): Promise<Report[]> {
  const wanted = given ? new Set(given.map(({ policy }) => policy.metadata.namespace)) : new Set([scope]);
  const filter = { namespace: wanted.size === 1 ? [...wanted][0] : undefined };
  const [policies, repairs, events, { brake }, dependenciesOf] = await Promise.all([
    client.list(kinds.RemediationPolicy, filter),
    client.list(kinds.Remediation, filter),
    client.health(filter),
    client.repairs(),
    readDependencies(client),
  ]);
  const stored = policies.map(storedPolicy);
  const byKey = new Map(stored.map((policy) => [kinds.RemediationPolicy.keyOf(policy), policy]));
  const items = given?.map((item) => inPlaceOf(byKey, item));
  return reportOn(items ?? stored.map((policy) => ({ kind: 'RemediationPolicy', policy })), {
    events: events.map((event) => HealthEvent.create(event)),
    repairs: repairs.map((repair) => Remediation.create(repair)),
    brake,
    dependenciesOf,
    now,
  });
}
