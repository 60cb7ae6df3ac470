import { isIP } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import { Client, credentials, status as Status, type ServiceError } from '@grpc/grpc-js';
import protobuf from 'protobufjs/minimal.js';
import { failing, passing, type Outcome } from '../outcome.ts';
import { authorityOf, type Endpoint } from '../target.ts';
import type { Dialect } from './dialect.ts';

const METHOD = '/grpc.health.v1.Health/Check';
const SERVING_STATUSES = ['UNKNOWN', 'SERVING', 'NOT_SERVING', 'SERVICE_UNKNOWN'];
/** The request and the response have one field each: a string and an enum. */
const SERVICE_TAG = 0x0a;
const STATUS_TAG = 0x08;

const OPTIONS = {
  // A shared connection would carry its back-off from one run to the next.
  'grpc.use_local_subchannel_pool': 1,
  'grpc.enable_http_proxy': 0,
  'grpc.enable_channelz': 0,
  'grpc.service_config_disable_resolution': 1,
};

const encodeRequest = (service: string): Buffer =>
  Buffer.from(protobuf.Writer.create().uint32(SERVICE_TAG).string(service).finish());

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

function describe({ code, details }: ServiceError): string {
  // The library passes a socket's error on as text only.
  if (details.startsWith('Name resolution failed')) return 'host not found';
  return details.includes('ECONNREFUSED') ? 'connection refused' : `gRPC ${Status[code]}`;
}

function clientFor(endpoint: Endpoint, { consul }: Dialect): Client {
  const target = `dns:${authorityOf(endpoint)}`;
  if (!consul?.useTls) return new Client(target, credentials.createInsecure(), OPTIONS);
  // The library would ask for an address by name, which TLS forbids, so it gets a stand-in.
  const name = consul.tlsServerName || (isIP(endpoint.host) === 0 ? endpoint.host : undefined);
  const secure = credentials.createSsl(null, null, null, {
    rejectUnauthorized: !consul.tlsSkipVerify,
    checkServerIdentity: (_, certificate) => checkServerIdentity(name ?? endpoint.host, certificate),
  });
  return new Client(target, secure, { ...OPTIONS, 'grpc.ssl_target_name_override': name ?? 'localhost' });
}

export async function grpc(
  service: string,
  endpoint: Endpoint,
  dialect: Dialect,
  signal: AbortSignal,
): Promise<Outcome> {
  const client = clientFor(endpoint, dialect);
  try {
    return await new Promise((resolve) => {
      const call = client.makeUnaryRequest(METHOD, encodeRequest, decodeResponse, service, (error, status = '') => {
        if (error) resolve(failing(describe(error)));
        else resolve((status === 'SERVING' ? passing : failing)(`gRPC ${status}`));
      });
      signal.addEventListener('abort', () => call.cancel());
    });
  } finally {
    client.close();
  }
}
