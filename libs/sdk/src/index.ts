// The package's main export. Every name here is a promise to users.
export { MusterError } from '@muster/contracts/core';
export { Muster } from './muster.ts';
export type * from './types.ts';
