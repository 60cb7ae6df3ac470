import { promisify } from 'node:util';
import { Server, ServerCredentials, status, type handleUnaryCall } from '@grpc/grpc-js';
import protobuf from 'protobufjs';
import { onCleanup } from './cleanup.ts';
import { reservePort } from './lab/index.ts';

type ServingStatus = 'UNKNOWN' | 'SERVING' | 'NOT_SERVING';

interface TestGrpcServer {
  readonly port: number;
  /** The empty name stands for the whole server, and starts as SERVING. */
  set(service: string, status: ServingStatus): void;
  stop(): Promise<void>;
}

const { root } = protobuf.parse(`
  syntax = "proto3";
  enum ServingStatus { UNKNOWN = 0; SERVING = 1; NOT_SERVING = 2; }
  message Request { string service = 1; }
  message Response { ServingStatus status = 1; }
`);
const [Request, Response] = [root.lookupType('Request'), root.lookupType('Response')];

/** A real server of gRPC's health protocol on a free loopback port. */
export async function startGrpcHealthServer(): Promise<TestGrpcServer> {
  const statuses = new Map<string, ServingStatus>([['', 'SERVING']]);
  const check: handleUnaryCall<{ service: string }, ServingStatus> = ({ request }, respond) => {
    const serving = statuses.get(request.service);
    respond(serving === undefined ? { code: status.NOT_FOUND } : null, serving);
  };
  const server = new Server();
  server.register(
    '/grpc.health.v1.Health/Check',
    check,
    (serving) => Buffer.from(Response.encode(Response.fromObject({ status: serving })).finish()),
    (bytes) => Request.toObject(Request.decode(bytes), { defaults: true }) as { service: string },
    'unary',
  );
  const port = await reservePort();
  await promisify(server.bindAsync.bind(server))(`127.0.0.1:${port}`, ServerCredentials.createInsecure());
  onCleanup(() => server.forceShutdown());
  return {
    port,
    set: (service, serving) => void statuses.set(service, serving),
    stop: promisify(server.tryShutdown.bind(server)),
  };
}
