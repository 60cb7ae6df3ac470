import { unescape } from 'node:querystring';
import type { Check, ConsulOptions, Draft, HttpHeader } from '@muster/contracts';
import { formatDuration, isMap, parseDuration, SECOND, tryParseDuration } from '@muster/contracts/core';
import * as z from 'zod';
import { bareDocument } from '../document.ts';
import { either } from '../problems.ts';
import { listOf, mapOf, report, textLike } from '../schema/building.ts';
import {
  check,
  command,
  consulOptions,
  count,
  headerName,
  headerValue,
  LONGEST_MS,
  SHORTEST_SECONDS,
} from '../schema/checks.ts';
import { conform } from '../schema/conform.ts';
import { LIMITS } from '../schema/limits.ts';
import { durationWithin } from '../schema/times.ts';
import type { Block } from './block.ts';
import { isBlank, refused, unused, UNUSED_ANYWHERE, warnOfUnused } from './fields.ts';

/** Of several in one check, Consul runs the first in this order. */
const KINDS = ['http', 'tcp', 'grpc', 'args', 'ttl'] as const;
type Kind = (typeof KINDS)[number];
const kindsIn = (given: Partial<Record<Kind, unknown>>): Kind[] => KINDS.filter((kind) => given[kind] !== undefined);

const STATUSES = { passing: 'passing', warning: 'warning', critical: 'failing' } as const;

const UNUSED = {
  ...UNUSED_ANYWHERE,
  deregister_critical_service_after:
    'a failing workload gets no traffic and stays listed, so remove it or repair by a policy',
  output_max_size: 'Muster keeps 1,024 characters, so remove it',
  shell: 'name the shell in args',
  h2ping_use_tls: 'remove it',
};

/** To drop a check would give traffic to what it guards. */
const cannotRun = refused(`is a kind of check that Muster cannot run; use ${either(KINDS)}`);

/** Go takes a URL without a host for one of this machine. */
const withHost = (url: string): string => url.replace(/^(https?:\/\/)(?=:\d)/i, '$1localhost');
const isHttpUrl = (text: string): boolean => /^https?:\/\/[^/]/i.test(text) && URL.canParse(withHost(text));
const ADDRESS = /^(?:\[([^\]]+)\]|([^:/]*)):(\d+)(?:\/(.*))?$/;

/** Go's durations may have a sign, and be finer than Muster's. Consul takes one below zero for none. */
function plainDuration(text: string): string {
  const ms = tryParseDuration(text.replace(/^[-+]/, ''));
  if (ms === undefined) return text;
  return formatDuration(text.startsWith('-') || ms === 0 ? 0 : Math.max(ms, 1));
}

/** In seconds. */
const period = z
  .string()
  .overwrite(plainDuration)
  .pipe(durationWithin(0, LONGEST_MS))
  .transform((text) => parseDuration(text) / SECOND);
const threshold = count.transform((given) => Math.max(given, 0));
const options = consulOptions.shape;

const definition = z
  .strictObject({
    id: z.string(),
    name: z.string(),
    notes: z.string(),
    service_id: z.string(),
    status: z.enum(['passing', 'warning', 'critical']),
    http: textLike('an HTTP URL', isHttpUrl, 'write one like http://localhost:8080/health'),
    tcp: textLike('an address', (text) => ADDRESS.test(text) && !text.includes('/'), 'write one like localhost:5432'),
    grpc: textLike(
      'an address',
      (text) => ADDRESS.test(text),
      'write one like localhost:9090 or localhost:9090/service',
    ),
    args: command,
    ttl: period.transform((seconds) => seconds || undefined),
    interval: period,
    timeout: period,
    method: z.preprocess((name) => (typeof name === 'string' ? name.toUpperCase() : name), options.method),
    body: options.body,
    header: mapOf(headerName, listOf(headerValue, LIMITS.headers), LIMITS.headers),
    disable_redirects: z.boolean(),
    tcp_use_tls: z.boolean(),
    grpc_use_tls: z.boolean(),
    tls_skip_verify: z.boolean(),
    tls_server_name: options.tlsServerName,
    success_before_passing: threshold,
    failures_before_warning: threshold,
    failures_before_critical: threshold,
    script: refused('was removed in Consul 1.0; write args, as in ["sh", "-c", "COMMAND"]'),
    udp: cannotRun,
    h2ping: cannotRun,
    docker_container_id: refused(
      'is a kind of check that Muster cannot run; start args with "docker", "exec" and the container',
    ),
    os_service: cannotRun,
    alias_node: cannotRun,
    alias_service: cannotRun,
    ...unused(UNUSED),
  })
  .partial()
  .check((payload) => {
    const {
      interval = 0,
      failures_before_warning: warning = 0,
      failures_before_critical: critical = 0,
    } = payload.value;
    const kinds = kindsIn(payload.value);
    if (kinds.length === 0) report(payload, [], `checks nothing; add ${either(KINDS)}`);
    else if (kinds.includes('ttl') && interval > 0) report(payload, ['interval'], 'does not go with ttl; remove it');
    else if (kinds[0] !== 'ttl' && interval === 0)
      report(payload, ['interval'], 'is missing or 0; write one like "10s"');
    if (warning > critical)
      report(payload, ['failures_before_warning'], 'is more than failures_before_critical; lower it');
  });

type Definition = z.output<typeof definition>;

/** A check as a person would write it for Muster. */
export type WrittenCheck = Omit<Draft<Check>, 'name'> & Readonly<{ name: string }>;

function httpGetOf(url: URL, header: Definition['header'] = {}): Draft<Check['httpGet']> {
  const httpHeaders: HttpHeader[] = Object.entries(header).flatMap(([name, values]) =>
    values.map((value) => ({ name, value })),
  );
  if (url.username + url.password !== '' && !httpHeaders.some(({ name }) => name.toLowerCase() === 'authorization')) {
    const credentials = Buffer.from(unescape(`${url.username}:${url.password}`)).toString('base64');
    httpHeaders.push({ name: 'Authorization', value: `Basic ${credentials}` });
  }
  const isSecure = url.protocol === 'https:';
  return {
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: url.port || (isSecure ? '443' : '80'),
    path: url.pathname + url.search,
    ...(isSecure && { scheme: 'HTTPS' }),
    ...(httpHeaders.length > 0 && { httpHeaders }),
  };
}

function handlerOf({ http, header, tcp, grpc, args, ttl }: Definition): WrittenCheck {
  if (http !== undefined) return { name: 'http', httpGet: httpGetOf(new URL(withHost(http)), header) };
  if (args !== undefined) return { name: 'script', exec: { command: args } };
  if (ttl !== undefined) return { name: 'ttl', ttl: formatDuration(Math.max(ttl, SHORTEST_SECONDS) * SECOND) };
  const [, ipv6, host, port, service] = ADDRESS.exec(tcp ?? grpc ?? '') ?? [];
  const endpoint = { host: ipv6 ?? (host || 'localhost'), port };
  if (tcp !== undefined) return { name: 'tcp', tcpSocket: endpoint };
  return { name: 'grpc', grpc: { ...endpoint, ...(service && { service }) } };
}

function optionsOf(given: Definition): Draft<ConsulOptions> | undefined {
  const { http, tcp, grpc, failures_before_warning: warning = 0, failures_before_critical: critical = 0 } = given;
  const all: Draft<ConsulOptions> = {
    ...(http && { method: given.method, body: given.body, disableRedirects: given.disable_redirects }),
    ...(tcp && { useTls: given.tcp_use_tls }),
    ...(grpc && { useTls: given.grpc_use_tls }),
    tlsSkipVerify: given.tls_skip_verify,
    tlsServerName: given.tls_server_name,
    initialStatus: given.status && STATUSES[given.status],
    // Consul takes an explicit 0 for "at once".
    ...(given.failures_before_warning !== undefined &&
      Math.max(warning, 1) < critical && { warningThreshold: Math.max(warning, 1) }),
  };
  const chosen = Object.entries(all).filter(([, value]) => value);
  return chosen.length > 0 ? Object.fromEntries(chosen) : undefined;
}

const timingOf = (given: Definition): Draft<Check> => ({
  periodSeconds: Math.max(given.interval ?? 0, 1),
  timeoutSeconds: Math.max(given.timeout || (given.args ? 30 : 10), SHORTEST_SECONDS),
  successThreshold: given.success_before_passing || 1,
  failureThreshold: given.failures_before_critical || 1,
});

/** Leaves room for a number that tells two checks apart. */
const toCheckName = (text = ''): string =>
  text
    .replace(/[^\w.]+/g, '-')
    .slice(0, 60)
    .replace(/^[-_.]+|[-_.]+$/g, '');

export interface ConsulCheck {
  readonly block: Block;
  readonly written: WrittenCheck;
  readonly serviceId: string | undefined;
  /** These four are as Consul's API shows them. */
  readonly id: string | undefined;
  readonly title: string | undefined;
  readonly notes: string;
  readonly type: string;
}

export function readCheck(block: Block): ConsulCheck | undefined {
  if (isMap(block.value) && isBlank(block.value)) return undefined;
  const given = block.read(definition);
  if (!given) return undefined;
  const [kind = 'http', ...others] = kindsIn(given);
  for (const other of others) {
    block.warn([other], `is not run beside ${kind}, as in Consul; give it a check of its own`);
    given[other] = undefined;
  }
  warnOfUnused(block, given, UNUSED);
  const handler = handlerOf(given);
  const consul = optionsOf(given);
  const written = {
    ...handler,
    name: toCheckName(given.id ?? given.name) || handler.name,
    dialect: 'consul',
    ...(given.ttl === undefined && timingOf(given)),
    ...(consul && { consul }),
  };
  // What the parts of an address may be is for Muster's own rules to say.
  const result = conform(check, bareDocument(written));
  const shown = { id: given.id, title: given.name, notes: given.notes ?? '', type: handler.name };
  if (result.ok) return { block, written, serviceId: given.service_id, ...shown };
  for (const { message } of result.errors) block.refuse([kind], message);
  return undefined;
}
