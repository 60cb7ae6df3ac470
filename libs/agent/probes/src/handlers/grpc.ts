import type { Grpc } from '@muster/contracts';
import protobuf from 'protobufjs/minimal.js';
import type { Contact } from '../contact.ts';
import { failing, passing, type Outcome } from '../outcome.ts';
import { authorityOf, type Endpoint } from '../target.ts';
import { withConnection } from './connection.ts';
import { tlsOptionsOf, type Dialect } from './dialect.ts';
import { readBody } from './http-message.ts';
import { askHttp2 } from './http2.ts';

const METHOD = '/grpc.health.v1.Health/Check';
const HEADERS = new Map([
  ['content-type', ['application/grpc']],
  ['te', ['trailers']],
]);
const SERVING_STATUSES = ['UNKNOWN', 'SERVING', 'NOT_SERVING', 'SERVICE_UNKNOWN'];
const CALL_STATUSES =
  `OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND ALREADY_EXISTS PERMISSION_DENIED
  RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE UNIMPLEMENTED INTERNAL UNAVAILABLE DATA_LOSS
  UNAUTHENTICATED`.split(/\s+/);
/** The request and the response have one field each: a string and an enum. */
const SERVICE_TAG = 0x0a;
const STATUS_TAG = 0x08;
/** Before each message: a flag for compression, and its length. */
const PREFIX_BYTES = 5;

function encodeRequest(service: string): Buffer {
  const message = protobuf.Writer.create().uint32(SERVICE_TAG).string(service).finish();
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
}

function decodeResponse(bytes: Buffer): string {
  const reader = protobuf.Reader.create(bytes);
  let status = 0;
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag === STATUS_TAG) status = reader.uint32();
    else reader.skipType(tag & 7);
  }
  return SERVING_STATUSES[status] ?? `status ${status}`;
}

/** One call needs no gRPC library, whose connections could not be reset. */
export function grpc(
  { service, tls: isSecure }: Pick<Grpc, 'service' | 'tls'>,
  endpoint: Endpoint,
  dialect: Dialect,
  contact: Contact,
  signal: AbortSignal,
): Promise<Outcome> {
  const tls =
    isSecure || dialect.consul?.useTls ? { ...tlsOptionsOf(dialect, endpoint.host), ALPNProtocols: ['h2'] } : undefined;
  const url = new URL(`${tls ? 'https' : 'http'}://${authorityOf(endpoint).replace(/%.*]/, ']')}${METHOD}`);
  const headers = new Map([...HEADERS, ['host', [dialect.consul?.tlsServerName ?? '']]]);
  return withConnection(endpoint, tls, contact, signal, async (stream) => {
    const answer = await askHttp2(stream, { url, method: 'POST', headers, body: encodeRequest(service) });
    const body = await readBody(answer);
    const code = answer.headers['grpc-status'];
    if (code === undefined) return failing(`HTTP ${answer.code} without a gRPC status`);
    if (code !== '0') return failing(`gRPC ${CALL_STATUSES[Number(code)] ?? 'UNKNOWN'}`);
    const status = decodeResponse(body.subarray(PREFIX_BYTES));
    return (status === 'SERVING' ? passing : failing)(`gRPC ${status}`);
  });
}
