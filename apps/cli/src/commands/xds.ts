import { hostname } from 'node:os';
import { resolve } from 'node:path';
import { MusterError } from '@muster/contracts/core';
import { addSettings, examples, type Flags } from '@muster/platform/command';
import { isLoopback, port, readSettings, setting, text, toggle, type Format } from '@muster/platform/runtime';
import type { Command } from 'commander';
import { print } from '../output/print.ts';
import { envoyBootstrap, grpcBootstrap } from '../xds-bootstrap.ts';

const hostAndPort: Format<{ host: string; port: number }> = {
  placeholder: 'host:port',
  parse(given) {
    const [, ipv6, name, number = ''] = /^(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d+)$/i.exec(given) ?? [];
    const host = ipv6 ?? name;
    if (host !== undefined) return { host, port: port.parse(number) };
    throw new MusterError('usage', `${JSON.stringify(given)} is not a host and a port; write one like 127.0.0.1:7416`);
  },
};

const settings = {
  xdsServer: setting(hostAndPort, 'where the service xds listens', '127.0.0.1:7416'),
  locality: setting(text('region/zone'), 'where the client is, so that it prefers the instances there'),
  nodeId: setting(text('name'), "the client's name in the server's log; without it this host's"),
  token: setting(text('token'), "a reader's token, which is written into the file"),
  xdsCa: setting(text('file'), "connect by TLS, and trust this authority's file, as the client will find it"),
  envoy: setting(toggle, "print Envoy's file, not gRPC's", 'false'),
  listenPort: setting(port, 'the port of loopback on which Envoy takes requests', '15001'),
};

export function define(command: Command): void {
  const bootstrap = addSettings(command.command('bootstrap'), settings)
    .summary('print the file that points a client at the service xds')
    .description('Print the file that points a gRPC client, or Envoy, at the service xds. It may hold a token.')
    .action((flags: Flags) => {
      const { xdsServer, locality = '', nodeId, token, xdsCa, envoy, listenPort } = readSettings(settings, flags);
      if (token !== undefined && xdsCa === undefined && !isLoopback(xdsServer.host)) {
        const cure = 'give --xds-ca, or name a TLS proxy on loopback';
        throw new MusterError('usage', `the client would send its token to ${xdsServer.host} unencrypted; ${cure}`);
      }
      const facts = { ...xdsServer, id: nodeId ?? hostname(), locality, token, ca: xdsCa && resolve(xdsCa) };
      print(JSON.stringify(envoy ? envoyBootstrap(facts, listenPort) : grpcBootstrap(facts), null, 2).split('\n'));
    });
  examples(command, { 'For a gRPC client': 'muster xds bootstrap > bootstrap.json' });
  examples(bootstrap, {
    'For a gRPC client, whose GRPC_XDS_BOOTSTRAP names the file':
      'muster xds bootstrap --locality eu/west-1 > bootstrap.json',
    'For Envoy': 'muster xds bootstrap --envoy > envoy.json',
  });
}
