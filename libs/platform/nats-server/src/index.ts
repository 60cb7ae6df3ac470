export { findNatsServer } from './find.ts';
export { startNatsServer, type NatsServer, type NatsServerOptions } from './start.ts';
