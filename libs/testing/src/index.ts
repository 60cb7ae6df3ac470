export { onCleanup, tempDir } from './cleanup.ts';
export { metricIn, testContext } from './context.ts';
export { startFleet, type Fleet, type TestAgent } from './fleet.ts';
export { startGrpcHealthServer, type TestGrpcServer } from './grpc-server.ts';
export { startHttpServer, type TestHttpServer } from './http-server.ts';
export { muster, MUSTER_BIN, spawnMuster, type MusterProcess } from './muster.ts';
export { natsBinary, startNats, type TestNats } from './nats.ts';
export { descendantsOf, stillRunning } from './processes.ts';
export { startProxy } from './proxy.ts';
