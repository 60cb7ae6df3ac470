import { promisify } from 'node:util';
import { Client, credentials, Server, ServerCredentials, type handleUnaryCall } from '@grpc/grpc-js';
import { register } from '@grpc/grpc-js-xds';
import type { Scope } from '@muster/platform/runtime';

const METHOD = '/test.Names/Get';
const [toBytes, toText] = [(text: string): Buffer => Buffer.from(text), (bytes: Buffer): string => bytes.toString()];

/** A gRPC server on loopback that answers with its name. It stops once the calls under way have ended. */
export async function startNamedServer(
  scope: Pick<Scope, 'defer'>,
  name: string,
  onCall?: () => void,
): Promise<{ port: number; stop(): Promise<void> }> {
  const server = new Server();
  const answer: handleUnaryCall<string, string> = (_call, respond) => {
    onCall?.();
    respond(null, name);
  };
  server.register(METHOD, answer, toBytes, toText, 'unary');
  const port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', ServerCredentials.createInsecure());
  scope.defer(() => server.forceShutdown());
  return { port, stop: promisify(server.tryShutdown.bind(server)) };
}

/** gRPC's own xDS client. Each call gives the server's name, or the error's message. */
export function dialByXds(scope: Pick<Scope, 'defer'>, target: string, bootstrap: string): () => Promise<string> {
  register();
  // Its variable is read once for the process.
  const options = { 'grpc.TEST_ONLY_DO_NOT_USE_IN_PROD.xds_bootstrap_config': bootstrap, 'grpc.enable_http_proxy': 0 };
  const client = new Client(target, credentials.createInsecure(), options);
  scope.defer(() => client.close());
  return () =>
    new Promise((resolve) =>
      client.makeUnaryRequest(METHOD, toBytes, toText, 'name?', (error, name) => resolve(error?.message ?? name ?? '')),
    );
}
