export { coalesce } from './coalesce.ts';
export { collectOutput } from './handlers/output.ts';
export type { Guard } from './guard.ts';
export { Monitor, type Plan } from './monitor.ts';
export type { Outcome, Probe } from './outcome.ts';
export type { SavedCheck } from './saved.ts';
export { settingsOf } from './settings.ts';
