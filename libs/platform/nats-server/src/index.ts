export { findNatsServer } from './find.ts';
export { startNatsServer, type NatsServer, type NatsServerOptions } from './start.ts';
export { natsSettings } from './settings.ts';
