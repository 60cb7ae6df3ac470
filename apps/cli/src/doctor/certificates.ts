import { once } from 'node:events';
import { connect, isIP } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { DAY, SECOND, USUAL_PORTS } from '@muster/contracts/core';
import { serversIn } from '@muster/platform/nats';
import { failing, ok, warning, type Finding } from './finding.ts';

const WARN_MS = 30 * DAY;
const TIMEOUT_MS = 3 * SECOND;
const CURE = 'run "muster init FOLDER --renew", and copy the files that it lists';

export interface Expiry {
  readonly server: string;
  readonly at: number;
}

/** Undefined if the server shows no certificate. It is only looked at: nothing is sent that needs trust. */
async function expiryAt({ protocol, hostname, port }: URL): Promise<Expiry | undefined> {
  const isNats = protocol !== 'https:';
  const host = hostname.replace(/^\[|\]$/g, '');
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  let socket = connect({ host, port: Number(port) || (isNats ? USUAL_PORTS.nats : 443) });
  try {
    // NATS greets in plain text first.
    const [greeting] = (await once(socket, isNats ? 'data' : 'connect', { signal })) as [Buffer?];
    if (greeting?.includes('"tls_required":true') === false) return undefined;
    const secure = connectTls({ socket, servername: isIP(host) ? '' : host, rejectUnauthorized: false });
    socket = secure;
    await once(secure, 'secureConnect', { signal });
    return {
      server: isNats ? `NATS at ${hostname}` : 'the gateway',
      at: Date.parse(secure.getPeerCertificate().valid_to),
    };
  } catch {
    // The checks of NATS and the gateway say why.
    return undefined;
  } finally {
    // Only the outermost: Node crashes if the socket under a TLS handshake goes first.
    socket.destroy();
  }
}

export function evaluateExpiry(expiries: readonly Expiry[], now: number): Finding[] {
  const [first] = expiries.toSorted((a, b) => a.at - b.at);
  if (!first) return [];
  const day = new Date(first.at).toISOString().slice(0, 10);
  if (first.at <= now) return [failing('certificates', `that of ${first.server} expired on ${day}`, CURE)];
  if (first.at - now <= WARN_MS) return [warning('certificates', `that of ${first.server} expires on ${day}`, CURE)];
  return [ok('certificates', `none expires before ${day}`)];
}

/** Those that the servers show now, which are not the folder's until they have been copied. */
export async function examineCertificates(natsUrls: string, gatewayUrl: string): Promise<Finding[]> {
  const urls = [...serversIn(natsUrls), ...(gatewayUrl.startsWith('https:') ? [new URL(gatewayUrl)] : [])];
  const expiries = await Promise.all(urls.map(expiryAt));
  return evaluateExpiry(
    expiries.filter((expiry) => expiry !== undefined),
    Date.now(),
  );
}
