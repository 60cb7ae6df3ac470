import { MUSTER_BIN } from './muster.ts';

/** The bundle that users get. */
export const { Muster, MusterError } = await import(MUSTER_BIN.replace(/muster\.js$/, 'sdk.js'));
