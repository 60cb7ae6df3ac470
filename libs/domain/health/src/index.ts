export { outcomesIn, type Outcome } from './checks.ts';
export { evaluateOrphan, evaluateRemoved, evaluateWorkload, type Link, type News } from './events.ts';
export { evaluateLease } from './lease.ts';
export { endOf, expiryOf, selectionOf, traitsOf, withMaintenanceStatus } from './maintenance.ts';
export { isMassSilence, SilenceCount, type LivenessState } from './silence.ts';
export { nextTotals, Tallies } from './tallies.ts';
export { evaluateBridge, type BridgeState } from './bridges.ts';
export { isGap, type Step } from './gaps.ts';
