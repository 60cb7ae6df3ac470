export { findNatsServer } from './find.ts';
export { SMALL_NATS_ENV, startNatsServer, type NatsServer, type NatsServerOptions } from './start.ts';
export { natsSettings } from './settings.ts';
