export { onCleanup, tempDir } from './cleanup.ts';
export { natsBinary, startNats, type TestNats } from './nats.ts';
