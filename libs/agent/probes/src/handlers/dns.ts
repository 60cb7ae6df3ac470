import { Resolver } from 'node:dns/promises';
import { isIP, SocketAddress } from 'node:net';
import type { Dns } from '@muster/contracts';
import { systemCodeOf } from '@muster/contracts/core';
import type { Contact } from '../contact.ts';
import { requireAllowed } from '../guard.ts';
import { failing, passing, type Outcome } from '../outcome.ts';

const MOST_SHOWN = 8;
const FAILURES: Readonly<Record<string, string>> = {
  ENOTFOUND: 'does not exist',
  ENODATA: 'has no such record',
  ESERVFAIL: 'got SERVFAIL',
  EREFUSED: 'got REFUSED',
  ETIMEOUT: 'got no answer',
};

/** Each record's value as text. */
async function ask(resolver: Resolver, { name, type }: Dns): Promise<string[]> {
  switch (type) {
    case 'MX':
      return (await resolver.resolveMx(name)).map(({ exchange }) => exchange);
    case 'SRV':
      return (await resolver.resolveSrv(name)).map((record) => `${record.name}:${record.port}`);
    case 'TXT':
      return (await resolver.resolveTxt(name)).map((parts) => parts.join(''));
    default:
      return type === 'PTR' && isIP(name) !== 0 ? resolver.reverse(name) : resolver.resolve(name, type as 'A');
  }
}

/** Only text has one spelling. */
function spellingOf(type: string, value: string): string {
  if (isIP(value) === 6 && type === 'AAAA') return new SocketAddress({ address: value, family: 'ipv6' }).address;
  return type === 'TXT' ? value : value.toLowerCase().replace(/\.(?=(:\d+)?$)/, '');
}

export async function lookUp(handler: Dns, contact: Contact, signal: AbortSignal): Promise<Outcome> {
  const { name, type, server, expect } = handler;
  const resolver = new Resolver();
  if (server !== '') {
    contact.authority = server;
    requireAllowed(contact.guard, isIP(server) === 0 ? server.replace(/^\[|\]?:\d+$/g, '') : server);
    resolver.setServers([server]);
  }
  signal.addEventListener('abort', () => resolver.cancel());
  try {
    const values = (await ask(resolver, handler)).map((value) => spellingOf(type, value)).sort();
    const found = `${type} of ${name} is ${values.slice(0, MOST_SHOWN).join(', ') || 'empty'}${values.length > MOST_SHOWN ? ' and more' : ''}`;
    const missing = expect.find((value) => !values.includes(spellingOf(type, value)));
    if (missing !== undefined) return failing(`${found}, without ${missing}`);
    return (values.length > 0 ? passing : failing)(found);
  } catch (error) {
    const failure = FAILURES[systemCodeOf(error) ?? ''];
    if (failure === undefined) throw error;
    return failing(`${type} of ${name} ${failure}`);
  }
}
