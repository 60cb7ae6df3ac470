import type { IncomingMessage } from 'node:http';
import { isIPv6 } from 'node:net';
import { MusterError } from '@muster/contracts/core';
import { isLoopback, type Format } from '@muster/platform/runtime';

const AUTHORITY = /^(?:\[(?<address>[\da-f:.]+)\]|(?<name>[\w.-]+?)\.?)(?::(?<port>\d+))?$/;

/** The names that a server goes by, besides those of loopback. */
export interface OwnNames {
  readonly host: string;
  readonly allowedHosts: readonly string[] | undefined;
}

export interface Arrival {
  readonly host: string | undefined;
  readonly origin: string | undefined;
  /** The address that the client connected to. */
  readonly localAddress: string | undefined;
}

function readAuthority(text: string): { name: string; port: string | undefined } | undefined {
  const parts = AUTHORITY.exec(text.toLowerCase())?.groups;
  return parts && { name: parts.address ?? parts.name ?? '', port: parts.port };
}

export const hostNames: Format<readonly string[]> = {
  placeholder: 'names',
  isList: true,
  parse: (text) =>
    text.split(',').map((part) => {
      const given = part.trim();
      const authority = readAuthority(isIPv6(given) ? `[${given}]` : given);
      if (authority && authority.port === undefined) return authority.name;
      const cure = 'write one like muster.example.com, with no scheme, port or wildcard';
      throw new MusterError('usage', `${JSON.stringify(given)} is not a host name; ${cure}`);
    }),
};

/**
 * Why a request is refused, if it is. Any web page can make a browser send requests to loopback. Such a request has
 * the page's Origin, or, if the page's own name was rebound to loopback, that name as its Host.
 */
export function refusalOf({ host = '', origin, localAddress }: Arrival, own: OwnNames): string | undefined {
  const isAllowed = (name: string): boolean => own.allowedHosts?.includes(name) ?? false;
  const isOwn = (name: string): boolean =>
    isLoopback(name) || name === own.host.toLowerCase() || name === localAddress?.replace(/^::ffff:/, '');
  const cure = 'if it is yours, add its name to --allowed-hosts';

  const target = readAuthority(host);
  if (!target || !(isOwn(target.name) || isAllowed(target.name))) {
    return `the Host ${JSON.stringify(host)} is not a name of this server; ${cure}`;
  }
  if (origin === undefined) return undefined;
  const page = readAuthority(/^https?:\/\/(.*)$/.exec(origin)?.[1] ?? '');
  if (page && (isAllowed(page.name) || (isOwn(page.name) && page.port === target.port))) return undefined;
  return `the Origin ${JSON.stringify(origin)} is another site; ${cure}`;
}

/** For a server that takes no tokens. No page can make a browser add one. */
export function requireOwnSite({ headers: { host, origin }, socket }: IncomingMessage, own: OwnNames): void {
  const refusal = refusalOf({ host, origin, localAddress: socket.localAddress }, own);
  if (refusal !== undefined) throw new MusterError('forbidden', refusal);
}
