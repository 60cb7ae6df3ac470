import { entriesOf, type History } from './history.ts';
import { agreementOf, viewsSettle } from './rules/agreement.ts';
import { dependentsAreSpared } from './rules/dependencies.ts';
import { outagesHaveOneIncident } from './rules/incidents.ts';
import { theDeadTurnUnknown, theLivingStayKnown } from './rules/leases.ts';
import { meshesAreDisjoint } from './rules/meshes.ts';
import { probersNeedQuorum } from './rules/probers.ts';
import { actionsRunOnce, budgetsHold, inFlightLimitsHold, theLivingAreSpared } from './rules/repairs.ts';
import type { Rule, Trial } from './rules/rule.ts';
import { reportsSurvive, revisionsAreStoredOnce, writesSurvive } from './rules/store.ts';
import {
  deliveriesAreStored,
  placesAreKept,
  revisionsComeInOrder,
  storedEventsAreDelivered,
} from './rules/subscribers.ts';
import { webhooksGetEachEvent } from './rules/webhooks.ts';

/** Those of every run. */
export const PROMISES = {
  'no acknowledged write is lost': writesSurvive,
  'no acknowledged health report is lost': reportsSurvive,
  'each revision is stored once': revisionsAreStoredOnce,
  'revisions come in order, with a gap only where history was cut': revisionsComeInOrder,
  'what is delivered is what is stored': deliveriesAreStored,
  'what is stored is delivered': storedEventsAreDelivered,
  'every subscriber keeps its place': placesAreKept,
  'a dead host turns unknown': theDeadTurnUnknown,
  'no fault of Muster marks a live workload unknown': theLivingStayKnown,
  'no live, reachable workload is deleted or repaired': theLivingAreSpared,
  'no repair starts while its budget is shut': budgetsHold,
  'no limit on repairs in flight is exceeded': inFlightLimitsHold,
  'no action runs twice': actionsRunOnce,
  'no namespace is in two meshes': meshesAreDisjoint,
  'every view equals the truth soon after healing': viewsSettle,
} satisfies Record<string, Rule>;

/** Those of a run that has a part. */
export const PROMISES_OF = {
  outputs: { 'every output agrees after healing': agreementOf('dns', 'router', 'consul-api', 'xds') },
  router: {
    'the router fails no request': (history) =>
      entriesOf(history, 'request').map(({ at, failure }) => ({ at, breach: failure })),
  },
  notifier: { 'a Webhook gets each event in order, at least once': webhooksGetEachEvent },
  probers: { 'one location alone fails no workload': probersNeedQuorum },
  incidents: {
    'every outage is in one Incident': outagesHaveOneIncident,
    'nothing is repaired while its dependency is down': dependentsAreSpared,
  },
  kubernetes: { "a Service's EndpointSlices agree after healing": agreementOf('slices') },
  credentials: { 'only a valid token is served after healing': agreementOf('tokens') },
} satisfies Record<string, Record<string, Rule>>;

type KeysOf<Union> = Union extends unknown ? keyof Union : never;

export type Promised = KeysOf<typeof PROMISES | (typeof PROMISES_OF)[keyof typeof PROMISES_OF]>;

export interface Verdict {
  readonly promise: string;
  /** How often it was put to the test. */
  readonly trials: number;
  readonly breaches: readonly Trial[];
}

/** A verdict on each promise. `slackMs` is added to each limit on how long Muster may take. */
export const check = (history: History, slackMs = 0, promises: Readonly<Record<string, Rule>> = PROMISES): Verdict[] =>
  Object.entries(promises).map(([promise, rule]) => {
    const trials = [...rule(history, slackMs)];
    return { promise, trials: trials.length, breaches: trials.filter(({ breach }) => breach !== undefined) };
  });

/** Why a run fails. A promise that was never put to the test holds for nothing. */
export const failuresOf = (verdicts: readonly Verdict[]): string[] =>
  verdicts.flatMap(({ promise, trials, breaches }) => {
    if (trials === 0) return [`never put to the test: ${promise}`];
    return breaches.length > 0 ? [`broken: ${promise}`] : [];
  });

/** One verdict on each promise, of those of several runs. */
export function totalsOf(verdicts: readonly Verdict[]): Verdict[] {
  const totals = new Map<string, Verdict>();
  for (const { promise, trials, breaches } of verdicts) {
    const sum = totals.get(promise) ?? { trials: 0, breaches: [] };
    totals.set(promise, { promise, trials: sum.trials + trials, breaches: [...sum.breaches, ...breaches] });
  }
  return [...totals.values()];
}

/** How often each promise was put to the test, and broken. */
export const tableOf = (verdicts: readonly Verdict[]): string =>
  [
    ['TRIED', 'BROKEN', 'PROMISE'],
    ...verdicts.map(({ promise, trials, breaches }) => [trials, breaches.length, promise]),
  ]
    .map(([tried, broken, promise]) => `${String(tried).padStart(8)} ${String(broken).padStart(7)}  ${promise}`)
    .join('\n');
