import type { Duplex } from 'node:stream';
import { TLSSocket } from 'node:tls';
import type { HttpExpectation, HttpGet } from '@muster/contracts';
import { systemCodeOf } from '@muster/contracts/core';
import type { Contact } from '../contact.ts';
import { failing, passing, type Outcome } from '../outcome.ts';
import { authorityOf, type Endpoint } from '../target.ts';
import { withConnection } from './connection.ts';
import { tlsOptionsOf, type Dialect } from './dialect.ts';
import { findFlaw, LONGEST_EXPECTED_BYTES } from './expectation.ts';
import { readBody, type Answer, type Headers, type Request } from './http-message.ts';
import { askHttp1 } from './http1.ts';

const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const MOST_REQUESTS = 10;
const FOR_ONE_HOST = ['host', 'authorization', 'cookie', 'proxy-authorization'];

interface Rules {
  readonly headers: Readonly<Record<string, string>>;
  readonly followsToOtherHosts: boolean;
  /** Whether a body that is still coming at the timeout fails the run. */
  readonly needsBodyInTime: boolean;
  /** Those that pass, if not 200 to 299. */
  readonly statuses?: readonly number[];
  /** For a status that is not from 200 to 299, and no redirect that is followed. */
  evaluate(code: number): Outcome['status'];
}

const isSuccess = (code: number): boolean => code >= 200 && code < 300;
const isRedirection = (code: number): boolean => code >= 300 && code < 400;

const KUBELET: Rules = {
  // Applications recognise probes by this prefix, to keep them out of their logs.
  headers: { 'user-agent': 'kube-probe/1.34', accept: '*/*' },
  followsToOtherHosts: false,
  needsBodyInTime: true,
  evaluate: (code) => (isRedirection(code) ? 'warning' : 'failing'),
};
const RULES: Readonly<Record<string, Rules>> = {
  istio: {
    headers: { 'user-agent': 'istio-probe/1.0' },
    followsToOtherHosts: true,
    needsBodyInTime: false,
    evaluate: (code) => (isRedirection(code) ? 'passing' : 'failing'),
  },
  consul: {
    headers: { 'user-agent': 'Consul Health Check', accept: 'text/plain, text/*, */*' },
    followsToOtherHosts: true,
    needsBodyInTime: false,
    evaluate: (code) => (code === 429 ? 'warning' : 'failing'),
  },
};

/** Whoever says what to expect gets no pass, and no mere warning, for anything else. */
function rulesOf({ dialect }: Dialect, expect: HttpExpectation | undefined): Rules {
  const rules = RULES[dialect] ?? KUBELET;
  if (!expect) return rules;
  const statuses = expect.status.length > 0 ? expect.status : undefined;
  return { ...rules, statuses, needsBodyInTime: true, evaluate: () => 'failing' };
}

function headersOf({ httpHeaders }: HttpGet, defaults: Readonly<Record<string, string>>): Headers {
  const headers = new Map<string, string[]>();
  for (const { name, value } of httpHeaders) {
    headers.set(name.toLowerCase(), [...(headers.get(name.toLowerCase()) ?? []), value]);
  }
  for (const [name, value] of Object.entries(defaults)) {
    if (!headers.has(name)) headers.set(name, [value]);
    else if (headers.get(name)?.[0] === '') headers.delete(name);
  }
  return headers;
}

const withoutBrackets = (host: string): string => host.replace(/^\[|\]$/g, '');

/** Asks on a connection of its own, which lasts until `use` is done. */
async function ask<T>(
  request: Request,
  dialect: Dialect,
  contact: Contact,
  signal: AbortSignal,
  use: (answer: Answer) => Promise<T>,
): Promise<T> {
  const { url, headers } = request;
  const isSecure = url.protocol === 'https:';
  const endpoint = { host: withoutBrackets(url.hostname), port: Number(url.port || (isSecure ? 443 : 80)) };
  const named = dialect.dialect === 'consul' ? undefined : headers.get('host')?.[0]?.replace(/:\d+$/, '');
  const tls = isSecure ? tlsOptionsOf(dialect, withoutBrackets(named || url.hostname)) : undefined;
  contact.authority = authorityOf(endpoint);
  contact.body = undefined;
  const askOn = async (stream: Duplex): Promise<T> => {
    const isHttp2 = stream instanceof TLSSocket && stream.alpnProtocol === 'h2';
    // Only those who need HTTP/2 pay for its memory.
    return use(await (isHttp2 ? (await import('./http2.ts')).askHttp2 : askHttp1)(stream, request));
  };
  const offering = (...ALPNProtocols: string[]): Promise<T> =>
    withConnection(endpoint, tls && { ...tls, ALPNProtocols }, contact, signal, askOn, !isSecure);
  try {
    return await offering('h2', 'http/1.1');
  } catch (error) {
    if (!systemCodeOf(error)?.startsWith('ERR_HTTP2_')) throw error;
    // Node's HTTP/2 is stricter than Go's, and has no lenient mode.
    return offering('http/1.1').catch(() => {
      throw error;
    });
  }
}

function redirect(request: Request, url: URL, code: number): Request {
  const isElsewhere = url.hostname !== request.url.hostname;
  const headers = new Map([...request.headers].filter(([name]) => !isElsewhere || !FOR_ONE_HOST.includes(name)));
  if (code === 307 || code === 308) return { ...request, url, headers };
  return { url, headers, method: request.method === 'HEAD' ? 'HEAD' : 'GET', body: '' };
}

/** The outcome that an answer brings, or the request that it leads to. */
function evaluate({ code, location }: Answer, request: Request, rules: Rules, { consul }: Dialect): Outcome | Request {
  const message = `HTTP ${code}`;
  if (rules.statuses?.includes(code) ?? isSuccess(code)) return passing(message);
  if (!REDIRECTS.has(code) || location === '' || consul?.disableRedirects) {
    return { status: rules.evaluate(code), message };
  }
  if (!URL.canParse(location, request.url.href)) return failing(`${message} to an invalid location`);

  const next = new URL(location, request.url);
  if (next.hostname !== request.url.hostname && !rules.followsToOtherHosts) {
    return { status: rules.evaluate(code), message: `${message} to another host` };
  }
  return /^https?:$/.test(next.protocol) ? redirect(request, next, code) : failing(`${message} to an invalid location`);
}

export async function httpGet(
  handler: HttpGet,
  endpoint: Endpoint,
  dialect: Dialect,
  contact: Contact,
  signal: AbortSignal,
): Promise<Outcome> {
  const { expect } = handler;
  const rules = rulesOf(dialect, expect);
  const looksAtBody = expect !== undefined && (expect.body !== '' || Object.keys(expect.json).length > 0);
  let request: Request = {
    url: new URL(`${handler.scheme || 'http'}://${authorityOf(endpoint)}/${handler.path.replace(/^\//, '')}`),
    method: dialect.consul?.method.toUpperCase() || 'GET',
    body: dialect.consul?.body ?? '',
    headers: headersOf(handler, rules.headers),
  };
  for (let requests = 0; requests < MOST_REQUESTS; requests++) {
    const next = await ask(request, dialect, contact, signal, async (answer) => {
      const found = evaluate(answer, request, rules, dialect);
      if ('status' in found && !rules.needsBodyInTime) contact.outcome = found;
      // Even a body that is not shown is read, or the server would log a broken pipe.
      const passes = 'status' in found && found.status === 'passing';
      const show = (soFar: Buffer): unknown => (contact.body = soFar.toString());
      const body = await readBody(
        answer,
        passes && looksAtBody ? LONGEST_EXPECTED_BYTES : undefined,
        passes && !looksAtBody ? undefined : show,
      );
      const flaw = passes && looksAtBody ? findFlaw(expect, body) : undefined;
      return flaw === undefined ? found : failing(`HTTP ${answer.code}, but ${flaw}`);
    });
    if ('status' in next) return next;
    request = next;
  }
  return failing('too many redirects');
}
