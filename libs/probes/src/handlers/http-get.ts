import { request as plainRequest, type IncomingMessage } from 'node:http';
import { request as secureRequest } from 'node:https';
import type { HttpGet } from '@muster/contracts';
import { failing, LONGEST_OUTPUT_BYTES, passing, warning, type Outcome } from '../outcome.ts';
import { authorityOf, type Endpoint } from '../target.ts';

/** By lower-case name. */
type Headers = Map<string, string[]>;

const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const MOST_REQUESTS = 10;
const CREDENTIALS = ['authorization', 'cookie', 'proxy-authorization'];

const KUBELET = {
  // Applications recognise probes by this prefix, to keep them out of their logs.
  headers: { 'user-agent': 'kube-probe/1.34', accept: '*/*' },
  followsToOtherHosts: false,
  unfollowedRedirect: warning,
};
const ISTIO = {
  headers: { 'user-agent': 'istio-probe/1.0' },
  followsToOtherHosts: true,
  unfollowedRedirect: passing,
};

function headersOf({ httpHeaders }: HttpGet, defaults: Readonly<Record<string, string>>): Headers {
  const headers: Headers = new Map();
  for (const { name, value } of httpHeaders) {
    headers.set(name.toLowerCase(), [...(headers.get(name.toLowerCase()) ?? []), value]);
  }
  for (const [name, value] of Object.entries(defaults)) {
    if (!headers.has(name)) headers.set(name, [value]);
    else if (headers.get(name)?.[0] === '') headers.delete(name);
  }
  return headers;
}

/** Asks on a connection of its own, which is closed once the body, or enough of it, has come. */
async function get(url: URL, headers: Headers, signal: AbortSignal): Promise<IncomingMessage> {
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const options = {
      headers: { ...Object.fromEntries(headers), host: headers.get('host')?.[0] ?? url.host },
      agent: false,
      rejectUnauthorized: false,
      signal,
    };
    (url.protocol === 'https:' ? secureRequest : plainRequest)(url, options, resolve).on('error', reject).end();
  });
  let bytes = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes >= LONGEST_OUTPUT_BYTES) break;
  }
  return response;
}

export async function httpGet(
  handler: HttpGet,
  endpoint: Endpoint,
  dialect: string,
  signal: AbortSignal,
): Promise<Outcome> {
  const rules = dialect === 'istio' ? ISTIO : KUBELET;
  const headers = headersOf(handler, rules.headers);
  let url = new URL(`${handler.scheme || 'http'}://${authorityOf(endpoint)}/${handler.path.replace(/^\//, '')}`);
  for (let requests = 0; requests < MOST_REQUESTS; requests++) {
    const { statusCode = 0, headers: answer } = await get(url, headers, signal);
    const message = `HTTP ${statusCode}`;
    if (statusCode < 200 || statusCode >= 400) return failing(message);
    if (statusCode < 300) return passing(message);
    if (!REDIRECTS.has(statusCode) || answer.location === undefined) return rules.unfollowedRedirect(message);
    if (!URL.canParse(answer.location, url.href)) return failing(`${message} to an invalid location`);

    const next = new URL(answer.location, url);
    if (next.hostname !== url.hostname) {
      if (!rules.followsToOtherHosts) return rules.unfollowedRedirect(`${message} to another host`);
      for (const name of ['host', ...CREDENTIALS]) headers.delete(name);
    }
    url = next;
  }
  return failing('too many redirects');
}
