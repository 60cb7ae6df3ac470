export { scriptedAgent, ttlClaim } from './agent.ts';
export { applyOver, connectTo, manifest, startAlone } from './client.ts';
export { LARGE_LABELS, refuseLargeWrites, stallWatch, untilDelivered } from './faults.ts';
