import { request as plainRequest, type IncomingMessage } from 'node:http';
import { request as secureRequest } from 'node:https';
import { TLSSocket } from 'node:tls';
import type { HttpGet } from '@muster/contracts';
import type { Contact } from '../contact.ts';
import { failing, LONGEST_OUTPUT_BYTES, passing, type Outcome } from '../outcome.ts';
import { authorityOf, type Endpoint } from '../target.ts';
import { tlsOptionsOf, type Dialect } from './dialect.ts';

/** By lower-case name. */
type Headers = Map<string, string[]>;

const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const MOST_REQUESTS = 10;
const FOR_ONE_HOST = ['host', 'authorization', 'cookie', 'proxy-authorization'];

interface Rules {
  readonly headers: Readonly<Record<string, string>>;
  readonly followsToOtherHosts: boolean;
  /** For a status that is not from 200 to 299, and no redirect that is followed. */
  evaluate(code: number): Outcome['status'];
}

const isSuccess = (code = 0): boolean => code >= 200 && code < 300;
const isRedirection = (code: number): boolean => code >= 300 && code < 400;

const KUBELET: Rules = {
  // Applications recognise probes by this prefix, to keep them out of their logs.
  headers: { 'user-agent': 'kube-probe/1.34', accept: '*/*' },
  followsToOtherHosts: false,
  evaluate: (code) => (isRedirection(code) ? 'warning' : 'failing'),
};
const RULES: Readonly<Record<string, Rules>> = {
  istio: {
    headers: { 'user-agent': 'istio-probe/1.0' },
    followsToOtherHosts: true,
    evaluate: (code) => (isRedirection(code) ? 'passing' : 'failing'),
  },
  consul: {
    headers: { 'user-agent': 'Consul Health Check', accept: 'text/plain, text/*, */*' },
    followsToOtherHosts: true,
    evaluate: (code) => (code === 429 ? 'warning' : 'failing'),
  },
};

type Request = Readonly<{ url: URL; method: string; body: string; headers: Headers }>;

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
async function ask(
  { url, method, body, headers }: Request,
  dialect: Dialect,
  contact: Contact,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  contact.authority = `${url.hostname}:${url.port || (url.protocol === 'https:' ? 443 : 80)}`;
  contact.body = undefined;
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const options = {
      ...tlsOptionsOf(dialect, url.hostname),
      method,
      headers: {
        ...Object.fromEntries(headers),
        host: headers.get('host')?.[0] ?? url.host,
        // Node would send the body of a GET without its length.
        ...(body !== '' && { 'content-length': Buffer.byteLength(body) }),
      },
      agent: false,
      signal,
    };
    (url.protocol === 'https:' ? secureRequest : plainRequest)(url, options, resolve).on('error', reject).end(body);
  });
  if (response.socket instanceof TLSSocket) contact.certificates.push(response.socket.getPeerCertificate());
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes >= LONGEST_OUTPUT_BYTES) break;
  }
  if (!isSuccess(response.statusCode)) contact.body = Buffer.concat(chunks).toString();
  return response;
}

function redirect(request: Request, url: URL, code: number): Request {
  const isElsewhere = url.hostname !== request.url.hostname;
  const headers = new Map([...request.headers].filter(([name]) => !isElsewhere || !FOR_ONE_HOST.includes(name)));
  if (code === 307 || code === 308) return { ...request, url, headers };
  return { url, headers, method: request.method === 'HEAD' ? 'HEAD' : 'GET', body: '' };
}

export async function httpGet(
  handler: HttpGet,
  endpoint: Endpoint,
  dialect: Dialect,
  contact: Contact,
  signal: AbortSignal,
): Promise<Outcome> {
  const rules = RULES[dialect.dialect] ?? KUBELET;
  let request: Request = {
    url: new URL(`${handler.scheme || 'http'}://${authorityOf(endpoint)}/${handler.path.replace(/^\//, '')}`),
    method: dialect.consul?.method || 'GET',
    body: dialect.consul?.body ?? '',
    headers: headersOf(handler, rules.headers),
  };
  for (let requests = 0; requests < MOST_REQUESTS; requests++) {
    const { statusCode: code = 0, headers: answer } = await ask(request, dialect, contact, signal);
    const message = `HTTP ${code}`;
    if (isSuccess(code)) return passing(message);
    if (!REDIRECTS.has(code) || answer.location === undefined || dialect.consul?.disableRedirects) {
      return { status: rules.evaluate(code), message };
    }
    if (!URL.canParse(answer.location, request.url.href)) return failing(`${message} to an invalid location`);

    const next = new URL(answer.location, request.url);
    if (next.hostname !== request.url.hostname && !rules.followsToOtherHosts) {
      return { status: rules.evaluate(code), message: `${message} to another host` };
    }
    request = redirect(request, next, code);
  }
  return failing('too many redirects');
}
