export { findNatsServer } from './find.ts';
export { startNatsServer, type NatsServer, type NatsServerOptions } from './start.ts';
export { isRecentEnough, OLDEST_VERSION } from './version.ts';
