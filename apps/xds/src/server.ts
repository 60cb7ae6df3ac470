import { promisify } from 'node:util';
import { Server, status, type ServerDuplexStream } from '@grpc/grpc-js';
import { MusterError, SECOND, type ErrorCode } from '@muster/contracts/core';
import { requireRole } from '@muster/domain/model';
import { bearerOf, type TlsFiles } from '@muster/platform/http';
import { hostAndPort, listenError, type Address, type Context, type Scope } from '@muster/platform/runtime';
import type { Callers } from '@muster/views/callers';
import { Client, type ClientFacts, type Shared } from './client.ts';
import { serverCredentials } from './credentials.ts';
import { decodeRequest, encodeResponse, type DiscoveryRequest, type DiscoveryResponse } from './messages.ts';
import type { Services } from './services.ts';

type Stream = ServerDuplexStream<DiscoveryRequest, DiscoveryResponse>;

const METHOD = '/envoy.service.discovery.v3.AggregatedDiscoveryService/StreamAggregatedResources';
const NO_TOKEN = 'the client has no token; give MUSTER_TOKEN to "muster xds bootstrap"';
const ENVOY_PORT = 15001;

const CODES: Partial<Record<ErrorCode, status>> = {
  invalid: status.INVALID_ARGUMENT,
  unauthenticated: status.UNAUTHENTICATED,
  forbidden: status.PERMISSION_DENIED,
  unavailable: status.UNAVAILABLE,
};

/** Few clients can add a header to this stream, so the token may be in the node's metadata too. */
function factsOf(callers: Callers, { metadata }: Stream, { node }: DiscoveryRequest): ClientFacts {
  const said = (key: string): string | undefined => node?.metadata?.fields[key]?.stringValue || undefined;
  const caller = callers.holderOf(bearerOf(metadata.get('authorization')[0]?.toString()) ?? said('token'), NO_TOKEN);
  requireRole('reader', 'watch services', caller);
  const listenPort = Number(said('listenPort') ?? ENVOY_PORT);
  if (!Number.isInteger(listenPort) || listenPort < 1 || listenPort > 65_535)
    throw new MusterError('invalid', "listenPort in the node's metadata is not a port; write one from 1 to 65535");
  const locality = { region: node?.locality?.region ?? '', zone: node?.locality?.zone ?? '' };
  return { id: node?.id.slice(0, 256) ?? '', caller, locality, listenPort };
}

/** `whenLoaded` holds clients back, since an empty answer would take every instance from one that reconnects. */
export async function serve(
  context: Context,
  settings: Address & TlsFiles,
  parts: Readonly<{ services: Services; callers: Callers; whenLoaded: Promise<unknown> }>,
): Promise<string> {
  const { scope, log, metrics } = context;
  const { services, callers, whenLoaded } = parts;
  const rejections = metrics.counter('xds_rejections_total', 'Responses that a client has rejected', ['type']);
  const responses = metrics.counter('xds_responses_total', 'Responses sent');
  const shared: Shared = { services, log, rejections };
  let clients = 0;
  metrics.gauge(scope, 'xds_clients', 'Clients that are connected', () => clients);

  const follow = (stream: Stream, own: Scope): void => {
    let client: Client | undefined;
    let failure: unknown = new MusterError('unavailable', 'the stream has ended; connect again');
    own.defer(() => {
      const code = (failure instanceof MusterError ? CODES[failure.code] : undefined) ?? status.INTERNAL;
      stream.emit('error', { code, details: failure instanceof MusterError ? failure.message : 'see the log of xds' });
    });
    const start = (request: DiscoveryRequest): Client => {
      const facts = factsOf(callers, stream, request);
      callers.limit(own, facts.caller);
      return new Client(own, shared, facts, (response) => {
        responses.inc();
        stream.write(response);
      });
    };
    stream.on('data', (request: DiscoveryRequest) => {
      try {
        if (!own.isOver()) (client ??= start(request)).take(request);
      } catch (error) {
        if (!(error instanceof MusterError)) log.error({ err: error }, 'a stream failed');
        else if (error.code !== 'unavailable')
          log.warn({ peer: stream.getPeer(), reason: error.message }, 'refused a client');
        failure = error;
        void own.end();
      }
    });
  };

  // Pings find the clients whose hosts have died.
  const server = new Server({ 'grpc.keepalive_time_ms': 60 * SECOND, 'grpc.enable_channelz': 0 });
  const open = (stream: Stream): void => {
    const own = scope.child();
    clients++;
    own.defer(() => clients--);
    for (const event of ['cancelled', 'end']) stream.on(event, () => void own.end());
    void whenLoaded.then(() => own.isOver() || follow(stream, own));
  };
  server.register(METHOD, open, encodeResponse, decodeRequest, 'bidi');

  const credentials = serverCredentials(context, settings);
  scope.defer(() => server.forceShutdown());
  const port = await promisify(server.bindAsync.bind(server))(
    hostAndPort(settings.host, settings.port),
    credentials,
  ).catch((error: unknown) => {
    // gRPC gives the system's code only in its text.
    const code = /\bE[A-Z]+\b/.exec(String(error))?.[0];
    throw listenError(Object.assign(new Error(String(error)), { code }), settings, '--xds-port');
  });
  return hostAndPort(settings.host, port);
}
