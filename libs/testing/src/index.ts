export { onCleanup, tempDir } from './cleanup.ts';
export { metricIn, testContext } from './context.ts';
export { startFleet, type Fleet } from './fleet.ts';
export { startGrpcHealthServer } from './grpc-server.ts';
export { startHttpServer } from './http-server.ts';
export { muster, MUSTER_BIN, spawnMuster } from './muster.ts';
export { natsBinary, startNats } from './nats.ts';
export { descendantsOf, stillRunning } from './processes.ts';
export { startProxy } from './proxy.ts';
