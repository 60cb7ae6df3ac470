export { coalesce } from './coalesce.ts';
export { Monitor, type Plan } from './monitor.ts';
export type { Outcome, Probe } from './outcome.ts';
export type { SavedCheck } from './saved.ts';
