import { healthAggregation } from '@muster/apps/health-aggregation';
import { incidents } from '@muster/apps/incidents';
import { membership } from '@muster/apps/membership';
import { registration } from '@muster/apps/registration';
import { remediation } from '@muster/apps/remediation';
import { healthEvents, kinds, serviceTotals } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import type { Context } from '@muster/platform/runtime';
import { FLEET_NAMESPACE } from '../chaos/history.ts';
import { Operator } from '../chaos/operator.ts';
import { ALERT_AFTER_MS } from '../chaos/rules/incidents.ts';
import { compare } from '../chaos/states.ts';
import { openBusApi } from './bus-api.ts';
import { Fleet } from './fleet.ts';
import { Nats } from './nats.ts';
import { Output } from './output.ts';
import { Program } from './program.ts';
import { recordStore } from './recorder.ts';
import type { Stage } from './stage.ts';

const SERVICES = [registration, healthAggregation, membership, remediation, incidents];

export const WORKER_LIMITS = { maxUnhealthy: 3, maxInFlight: 2 };

/** All that a run has, of which nothing is started yet. */
export interface World extends Stage {
  readonly nats: Nats;
  /** Two of each service. */
  readonly replicas: readonly Program[];
  readonly outputs: readonly Output[];
  readonly fleet: Fleet;
  readonly operator: Operator;
  readonly bus: Bus;
  /** Those that a fault has in hand. */
  readonly struck: Set<Program>;
}

export function buildWorld(stage: Stage, context: Context): World {
  const nats = new Nats(stage);
  recordStore(stage, nats);
  const flags = { natsUrl: nats.url, alertAfter: `${ALERT_AFTER_MS}ms` };
  const replicas = SERVICES.flatMap((service) =>
    [1, 2].map(
      (number) => new Program(stage, `${service.name}-${number}`, service.name, (own) => service.start(own, flags)),
    ),
  );
  const outputs = [new Output(stage, 'router', nats.url, true), new Output(stage, 'dns', nats.url, false)];
  const fleet = new Fleet(stage, nats.url);

  const webs = fleet.workloads('web');
  const policies = [
    { name: 'worker', targets: fleet.workloads('worker'), ...WORKER_LIMITS },
    // With no limit that could hold a repair back in the dependency's place.
    { name: 'web', targets: webs, maxUnhealthy: webs.length, maxInFlight: webs.length },
  ];
  const bus = Bus.forService(context, flags);
  const operator = new Operator(stage, [openBusApi(bus, nats)], policies);
  operator.declareDependency('web', 'db');
  return { ...stage, nats, replicas, outputs, fleet, operator, bus, struck: new Set() };
}

/** Where the store or a subscriber departs from the truth. */
export function differences({ nats, outputs, fleet }: World): string[] {
  const truth = fleet.truth();
  const isOfFleet = ({ namespace }: Readonly<{ namespace: string }>): boolean => namespace === FLEET_NAMESPACE;
  const stored = new Map(
    nats
      .list(healthEvents)
      .filter(isOfFleet)
      .map(({ workload, state }) => [workload, state]),
  );
  const routable = nats
    .list(serviceTotals)
    .filter(isOfFleet)
    .reduce((sum, totals) => sum + totals.routable, 0);
  const healthy = [...truth.values()].filter((state) => state === 'healthy').length;
  const underWay = nats.list(kinds.Remediation).filter(({ status }) => !status.outcome);
  return [
    ...compare(healthEvents.stream.name, stored, truth),
    ...outputs.flatMap((output) => (output.isSubscriber ? output.differences(truth) : [])),
    ...(routable === healthy ? [] : [`the totals count ${routable} routable, of ${healthy}`]),
    ...underWay.map(({ metadata }) => `${metadata.name} is under way`),
  ];
}
