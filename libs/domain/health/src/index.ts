export { outcomesIn, type Outcome } from './checks.ts';
export { judgeOrphan, judgeRemoved, judgeWorkload, type Link, type News } from './events.ts';
export { judgeLease } from './lease.ts';
export { endOf, expiryOf, selects, withMaintenanceStatus } from './maintenance.ts';
export { isMassSilence, SilenceCount, type Standing } from './silence.ts';
export { nextTotals, Tallies } from './tallies.ts';
