import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Client, credentials, type ChannelCredentials } from '@grpc/grpc-js';
import type { Scope } from '@muster/platform/runtime';
import protobuf from 'protobufjs';

const METHOD = '/envoy.service.discovery.v3.AggregatedDiscoveryService/StreamAggregatedResources';
const PROTOS = join(dirname(createRequire(import.meta.url).resolve('@grpc/grpc-js-xds/package.json')), 'deps');
const FILES = [
  'service/discovery/v3/discovery',
  'config/listener/v3/listener',
  'config/cluster/v3/cluster',
  'config/route/v3/route',
  'config/bootstrap/v3/bootstrap',
  'extensions/filters/network/http_connection_manager/v3/http_connection_manager',
  'extensions/filters/http/router/v3/router',
  'extensions/upstreams/http/v3/http_protocol_options',
  'extensions/transport_sockets/tls/v3/tls',
];

let root: protobuf.Root | undefined;

/** One of Envoy's own messages, from the definitions that gRPC ships. */
export function envoyType(name: string): protobuf.Type {
  if (!root) {
    root = new protobuf.Root();
    const folders = {
      envoy: 'envoy-api',
      google: 'googleapis',
      validate: 'protoc-gen-validate',
      udpa: 'xds',
      xds: 'xds',
    };
    root.resolvePath = (_origin, file) =>
      file === 'google/protobuf/descriptor.proto'
        ? createRequire(import.meta.url).resolve(`protobufjs/${file}`)
        : join(PROTOS, folders[file.split('/')[0] as keyof typeof folders], file);
    root.loadSync(
      FILES.map((file) => `envoy/${file}.proto`),
      { keepCase: true },
    );
  }
  return root.lookupType(name.replace(/.*\//, ''));
}

export type XdsResponse = Readonly<{
  type_url: string;
  nonce: string;
  resources: readonly Readonly<{ type_url: string; value: Buffer }>[];
}>;

interface XdsStream {
  request(fields: object): void;
  /** Settles with the status that ends it. */
  readonly ended: Promise<Readonly<{ code: number; details: string }>>;
}

/** A stream of the aggregated discovery service, on a connection of its own, that sends only what it is told to. */
export function openXds(
  scope: Pick<Scope, 'defer'>,
  address: string,
  onResponse: (response: XdsResponse) => void,
  security: ChannelCredentials = credentials.createInsecure(),
): XdsStream {
  const [Request, Response] = ['Request', 'Response'].map((name) =>
    envoyType(`envoy.service.discovery.v3.Discovery${name}`),
  ) as [protobuf.Type, protobuf.Type];
  const client = new Client(address, security, {
    'grpc.use_local_subchannel_pool': 1,
    'grpc.enable_channelz': 0,
    'grpc.enable_http_proxy': 0,
  });
  const stream = client.makeBidiStreamRequest(
    METHOD,
    (fields: object) => Request.encode(fields).finish() as Buffer,
    (bytes) => Response.decode(bytes) as unknown as XdsResponse,
  );
  stream.on('data', onResponse).on('error', () => undefined);
  scope.defer(() => {
    stream.cancel();
    client.close();
  });
  return { request: (fields) => stream.write(fields), ended: new Promise((resolve) => stream.on('status', resolve)) };
}
