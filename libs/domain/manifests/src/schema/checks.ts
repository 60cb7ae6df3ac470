import { isIP } from 'node:net';
import { Check } from '@muster/contracts';
import { DAY, SECOND } from '@muster/contracts/core';
import { CHECK_ROLES } from '@muster/domain/model';
import * as z from 'zod';
import { either, quote, type Flaw } from '../problems.ts';
import { checkedText, line, listOf, mapOf, orBlank, report, textLike } from './building.ts';
import { host, isPortName, notAPort, portNumber, tag } from './endpoints.ts';
import { LIMITS } from './limits.ts';
import { checkName } from './names.ts';
import { intendedWord } from './suggest.ts';
import { durationWithin } from './times.ts';

/** Those that connect to a port of the workload. */
export const NETWORK_HANDLERS = ['httpGet', 'tcpSocket', 'grpc', 'tls'] as const;

export const SHORTEST_SECONDS = 0.01;
/** Node's timers overflow a little after this. */
export const LONGEST_MS = 24 * DAY;

export const seconds = z.number().max(LONGEST_MS / SECOND);
export const count = z.int().max(2 ** 31 - 1);

const isNumeric = (port: string): boolean => /^\d+$/.test(port);

const portText = checkedText((text) => {
  if (isNumeric(text)) return /^[1-9]/.test(text) && Number(text) <= 65_535 ? undefined : notAPort(text);
  return isPortName(text) ? undefined : `${notAPort(quote(text))}, or the name of a port`;
});

const target = {
  port: z.union([portNumber, portText]).transform(String).describe("A number, or the name of a workload's port."),
  host: orBlank(host.optional()).describe("The host to connect to, in place of the workload's address."),
};

export const headerValue = checkedText((text) =>
  /^[\t\x20-\x7e\xa0-\xff]*$/.test(text) ? undefined : 'holds a character that a header cannot carry; remove it',
).max(8192);

export const headerName = textLike(
  'a header name',
  (text) => /^[\w!#$%&'*+.^`|~-]+$/.test(text),
  'use letters, digits and "-"',
).max(256);

const header = z.strictObject({
  name: headerName.describe("The header's name."),
  value: headerValue.default('').describe('Its value.'),
});

export const httpGet = z.strictObject({
  ...target,
  path: orBlank(line(4096).default('/')).describe('The path, with a query if need be.'),
  scheme: orBlank(z.enum(['HTTP', 'HTTPS']).default('HTTP')).describe(
    'With HTTPS, any certificate is accepted, and one that is out of date gives a warning.',
  ),
  httpHeaders: listOf(header, LIMITS.headers).optional().describe('Headers to send. A name may repeat.'),
});

const jsonPath = textLike(
  'a path',
  (text) => /^[^.]+(\.[^.]+)*$/.test(text),
  'write keys with dots between, like checks.db.status',
).max(512);

const expectation = z.strictObject({
  status: z
    .preprocess(
      (value) => (typeof value === 'number' ? [value] : value),
      listOf(z.int().min(100).max(599), LIMITS.expectations),
    )
    .optional()
    .describe('The statuses that pass, in place of 200 to 299. A redirect among them is not followed.'),
  body: z.string().max(4096).optional().describe('Text that the first MiB of the body must contain.'),
  json: mapOf(jsonPath, z.union([z.string().max(4096), z.number(), z.boolean()]).transform(String), LIMITS.expectations)
    .optional()
    .describe('Values that a JSON body must have, by paths such as checks.db.status or items.0.ready.'),
});

export const tcpSocket = z.strictObject(target);

export const grpc = z.strictObject({
  ...target,
  service: line(1024).optional().describe('The service to ask about. The default is the whole server.'),
});

const tls = z.strictObject({
  ...target,
  serverName: orBlank(host.optional()).describe('The name that the certificate must have, in place of the host.'),
  expiresWithin: orBlank(durationWithin(0, Infinity).default('336h')).describe(
    'It warns when a certificate of the chain expires this soon.',
  ),
});

const isServer = (text: string): boolean => {
  const [, v6, v4, port] = /^(?:\[(.+)\]|([\d.]+)):(\d+)$/.exec(text) ?? [];
  return port === undefined
    ? isIP(text) !== 0
    : isIP(v6 ?? v4 ?? '') !== 0 && Number(port) > 0 && Number(port) <= 65_535;
};

const dns = z.strictObject({
  name: host.describe('The name to look up. For PTR, an IP address will do.'),
  type: orBlank(z.enum(['A', 'AAAA', 'CNAME', 'MX', 'NS', 'PTR', 'SRV', 'TXT']).default('A')).describe(
    'The type of record.',
  ),
  server: orBlank(
    textLike('an IP address, with or without a port', isServer, 'write one like 192.0.2.53:53').optional(),
  ).describe("The server to ask, in place of the host's own."),
  expect: z
    .preprocess((value) => (typeof value === 'string' ? [value] : value), listOf(line(4096), LIMITS.expectations))
    .optional()
    .describe('Values that must all be among the answers. For MX a host, and for SRV host:port.'),
});

const argument = checkedText((text) => (text.includes('\0') ? 'holds a NUL character; remove it' : undefined));

export const command = listOf(argument, LIMITS.arguments)
  .refine(([program = '']) => program !== '', 'names no program; write a list like [systemctl, is-active, web]')
  .describe('The program and its arguments. No shell reads them.');

export const exec = z.strictObject({ command });

const ttl = durationWithin(SHORTEST_SECONDS * SECOND, LONGEST_MS);

const method = textLike('an HTTP method', (text) => /^[A-Z]{1,32}$/.test(text), 'write one like POST, in capitals');

export const consulOptions = z.strictObject({
  method: orBlank(method.optional()).describe("The request's method, in place of GET."),
  body: z.string().max(65_536).optional().describe("The request's body."),
  disableRedirects: z.boolean().optional().describe('A redirect fails, and is not followed.'),
  useTls: z.boolean().optional().describe('Whether tcpSocket and grpc use TLS.'),
  tlsSkipVerify: z.boolean().optional().describe("Accept any server's certificate."),
  tlsServerName: orBlank(host.optional()).describe('The name that the certificate must have, in place of the host.'),
  initialStatus: orBlank(z.enum(['passing', 'warning', 'failing']).optional()).describe(
    'The verdict until a threshold is met. Without it a first failure applies at once.',
  ),
  warningThreshold: count.min(0).optional().describe('Failures in a row that make it warn.'),
});

export const requireOneOf =
  <Key extends string>(handlers: readonly Key[]) =>
  (payload: z.core.ParsePayload<Partial<Record<Key, unknown>>>): void => {
    const given = handlers.filter((handler) => payload.value[handler] !== undefined);
    if (given.length === 0) report(payload, [], `has no handler; add ${either(handlers)}`);
    if (given.length > 1) report(payload, [], `has ${given.join(' and ')}; keep one handler`);
  };

export const check = z
  .strictObject({
    name: checkName.describe("Unique among the workload's checks. Its condition is check/NAME."),
    role: z
      .enum(CHECK_ROLES)
      .default('readiness')
      .describe('What a failure means for the state. An advisory check only makes it degraded.'),
    setsTag: orBlank(tag.optional()).describe('A tag to set while the check passes. It then has no say in the state.'),
    httpGet: httpGet
      .extend({ expect: expectation.optional().describe('All that the answer must be to pass.') })
      .optional()
      .describe('Passes if a GET request is answered with a status from 200 to 399.'),
    tcpSocket: tcpSocket.optional().describe('Passes if a connection opens.'),
    grpc: grpc
      .extend({ tls: z.boolean().optional().describe('Use TLS. Any certificate is accepted, as with HTTPS.') })
      .optional()
      .describe('Passes if grpc.health.v1.Health/Check answers SERVING.'),
    tls: tls.optional().describe("Passes if the server's chain of certificates is valid for its name."),
    dns: dns.optional().describe('Passes if a name has records of a type.'),
    exec: exec.optional().describe('Passes if a command exits with 0.'),
    ttl: ttl.optional().describe('The application sets the result itself, and must do so again within this duration.'),
    initialDelaySeconds: seconds.min(0).default(0).describe('The wait before the first run.'),
    periodSeconds: seconds.min(SHORTEST_SECONDS).default(10).describe('The time from one run to the next.'),
    retrySeconds: seconds
      .min(SHORTEST_SECONDS)
      .optional()
      .describe('The period after a result that differs from the verdict, until a threshold is met.'),
    timeoutSeconds: seconds.min(SHORTEST_SECONDS).default(1).describe('A run that takes longer fails.'),
    successThreshold: count.min(1).default(1).describe('Successes in a row that make it pass.'),
    failureThreshold: count.min(1).default(3).describe('Failures in a row that make it fail.'),
    dialect: orBlank(z.enum(['kubelet', 'istio', 'consul']).default('kubelet')).describe(
      'Whose rules the handler follows.',
    ),
    consul: consulOptions.optional().describe('What only a check of the dialect consul can say.'),
  })
  .check(requireOneOf(['httpGet', 'tcpSocket', 'grpc', 'tls', 'dns', 'exec', 'ttl']), (payload) => {
    const { role, successThreshold, setsTag, dialect, consul, retrySeconds = 0, periodSeconds } = payload.value;
    if (retrySeconds > periodSeconds)
      report(payload, ['retrySeconds'], `is longer than the period of ${periodSeconds} s; shorten or remove it`);
    if (consul && dialect !== 'consul') report(payload, ['consul'], 'needs dialect: consul; add that, or remove it');
    if (role === 'readiness') return;
    if (consul?.initialStatus)
      report(
        payload,
        ['consul', 'initialStatus'],
        `does not go with ${role === 'advisory' ? 'an' : 'a'} ${role} check; remove it`,
      );
    if (successThreshold > 1 && role !== 'advisory')
      report(payload, ['successThreshold'], `must be 1 for a ${role} check; remove it`);
    if (setsTag === undefined) return;
    report(payload, ['role'], 'has no effect on a check that sets a tag; remove it, or write two checks');
  })
  .transform((draft) => Check.create(draft));

export const checks = listOf(check, LIMITS.checks)
  .check((payload) => {
    const names = payload.value.map(({ name }) => name);
    for (const [index, name] of names.entries()) {
      if (names.indexOf(name) === index) continue;
      report(payload, [index, 'name'], `${quote(name)} is the name of an earlier check; give each its own`);
    }
  })
  .describe(
    'Checks that the agent or the probers run. Each has exactly one of httpGet, tcpSocket, grpc, tls, dns, exec and ttl.',
  );

/** Finds the handlers that name a port which is not among `ports`. The paths start at the list of checks. */
export function unknownPorts(list: readonly Check[], ports: Readonly<Record<string, number>>): Flaw[] {
  const flaws: Flaw[] = [];
  for (const [index, handlers] of list.entries()) {
    for (const handler of NETWORK_HANDLERS) {
      const port = handlers[handler]?.port;
      if (port === undefined || isNumeric(port) || !isPortName(port) || Object.hasOwn(ports, port)) continue;
      const meant = intendedWord(port, Object.keys(ports));
      const cure = meant === undefined ? 'add it to ports, or give a number' : `did you mean ${meant}?`;
      flaws.push({ path: [index, handler, 'port'], message: `no port is named ${quote(port)}; ${cure}` });
    }
  }
  return flaws;
}
