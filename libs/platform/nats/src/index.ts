export { Bus, busSettings, checkNatsUrl, DEFAULT_NATS_URL } from './bus.ts';
export { call, handle, requestError, subscribe, tell, type Responder } from './calls.ts';
export { connectionOptions, serversIn, type BusOptions } from './connection-options.ts';
export type { Credentials, Login } from './credentials.ts';
export { headerLine, publish, type HeaderLines } from './publish.ts';
export { missingRight, UPGRADE_CURE } from './refusals.ts';
export { gatherReports } from './server-reports.ts';
export { isSupportedNats, OLDEST_NATS } from './server-version.ts';
