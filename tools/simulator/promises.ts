import { PROMISES as OF_CHAOS_RUNS } from '../chaos/checker.ts';
import type { Rule } from '../chaos/rules/rule.ts';
import { dependentsAreSpared } from './rules/dependencies.ts';
import { outagesHaveOneIncident } from './rules/incidents.ts';
import { deadHostsLeaveTraffic, liveHostsStayInTraffic } from './rules/traffic.ts';

export const PROMISES = {
  ...OF_CHAOS_RUNS,
  'a dead host leaves traffic within a second': deadHostsLeaveTraffic,
  'a live host is never taken for dead': liveHostsStayInTraffic,
  'every outage is in one Incident': outagesHaveOneIncident,
  'nothing is repaired while its dependency is down': dependentsAreSpared,
} satisfies Record<string, Rule>;

export type Promised = keyof typeof PROMISES;
