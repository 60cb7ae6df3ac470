export type { Disk } from './jetstream.ts';
export { SimulatedNats, type Passage } from './server.ts';
export type { StoredMessage } from './stream.ts';
