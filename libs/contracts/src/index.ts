export * from './bridges.ts';
export * from './calls.ts';
export type { Codec, Draft } from './codec.ts';
export * from './collections.ts';
export * from './generated/messages.ts';
export * from './kinds.ts';
export * from './subjects.ts';
