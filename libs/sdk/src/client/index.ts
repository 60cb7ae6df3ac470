export type { Attempt } from './bulk.ts';
export { Client } from './client.ts';
export type { Signal, WatchOptions } from './follow.ts';
export type * from './types.ts';
export { DEFAULT_URL } from './transport.ts';
export { waitFor } from './wait.ts';
