import { PROMISES as OF_CHAOS_RUNS, PROMISES_OF } from '../chaos/checker.ts';
import type { Rule } from '../chaos/rules/rule.ts';
import { deadHostsLeaveTraffic, liveHostsStayInTraffic } from './rules/traffic.ts';

export const PROMISES = {
  ...OF_CHAOS_RUNS,
  ...PROMISES_OF.outputs,
  ...PROMISES_OF.incidents,
  'a dead host leaves traffic within a second': deadHostsLeaveTraffic,
  'a live host is never taken for dead': liveHostsStayInTraffic,
} satisfies Record<string, Rule>;

export type Promised = keyof typeof PROMISES;
