// Apart from the index, since gRPC's xDS takes long to load.
export { dialByXds, startNamedServer } from './grpc-calls.ts';
export { envoyType, openXds } from './xds-client.ts';
