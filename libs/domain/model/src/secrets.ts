// What of a resource is never shown, and how it is put back when what was shown is applied again.
import type { Check, Claim, HttpHeader, Resource, WebhookSpec } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import { credentialsIn, HIDDEN, hideCredentials, isCredential, restoreCredentials } from './credentials.ts';

/** A shorter one would be found in any message by chance. */
const SHORTEST_SOUGHT = 4;
/** A script may print a URL of its own. */
const URL_PASSWORD = /(?<=:\/\/[^:/\s]{0,64}:)[^/?\s]+(?=@)/g;

type Holder = Readonly<{
  spec: Partial<WebhookSpec> & { readonly checks?: readonly Check[]; readonly claims?: readonly Claim[] };
  status: { readonly agentChecks?: readonly Check[] };
}>;

/** The parts of a check that may hold credentials among other text. */
type Texts = Readonly<Record<'httpGet.path' | 'exec.command' | 'consul.body', string>>;

const textsOf = (check: Check | undefined): Texts => ({
  'httpGet.path': check?.httpGet?.path ?? '',
  'exec.command': check?.exec?.command.join('\0') ?? '',
  'consul.body': check?.consul?.body ?? '',
});

function rewrite(
  check: Check,
  text: (field: keyof Texts, given: string) => string,
  header: (given: HttpHeader, index: number) => string,
): Check {
  const { httpGet, exec, consul } = check;
  const texts = textsOf(check);
  const next = (field: keyof Texts): string => text(field, texts[field]);
  const httpHeaders = httpGet?.httpHeaders.map((given, i) => ({ ...given, value: header(given, i) })) ?? [];
  return {
    ...check,
    ...(httpGet && { httpGet: { ...httpGet, path: next('httpGet.path'), httpHeaders } }),
    ...(exec && { exec: { command: next('exec.command').split('\0') } }),
    ...(consul && { consul: { ...consul, body: next('consul.body') } }),
  };
}

const hideInHeader = ({ name, value }: HttpHeader): string =>
  isCredential(name, value) ? HIDDEN : hideCredentials(value);

const hideInCheck = (check: Check): Check => rewrite(check, (_, text) => hideCredentials(text), hideInHeader);

const hideInClaim = ({ spec, ...claim }: Claim): Claim => ({
  ...claim,
  spec: { ...spec, checks: spec.checks.map(hideInCheck) },
});

function requireWhole(field: string, text: string): string {
  if (!credentialsIn(text).some(({ value }) => value === HIDDEN) && text !== HIDDEN) return text;
  const cause = `holds ${HIDDEN}, as Muster shows a credential, and none is stored in that place`;
  throw new MusterError('invalid', `${field}: ${cause}; write the real value`);
}

function keepInCheck(check: Check, stored: Check | undefined, field: string): Check {
  const namesakes = (of: Check | undefined, { name }: HttpHeader): HttpHeader[] =>
    of?.httpGet?.httpHeaders.filter((each) => each.name.toLowerCase() === name.toLowerCase()) ?? [];
  return rewrite(
    check,
    (part, text) => requireWhole(`${field}.${part}`, restoreCredentials(text, textsOf(stored)[part])),
    (header, index) => {
      const kept = namesakes(stored, header)[namesakes(check, header).indexOf(header)]?.value ?? HIDDEN;
      const value = header.value === HIDDEN ? kept : restoreCredentials(header.value, kept);
      return requireWhole(`${field}.httpGet.httpHeaders[${index}].value`, value);
    },
  );
}

const originOf = (url = ''): string => URL.parse(url)?.origin ?? '';

/** Whoever knows the path of a Slack URL can post to its channel, however it looks. */
const hideInUrl = (url: string, format?: string): string =>
  format === 'slack' ? `${originOf(url)}/${HIDDEN}` : hideCredentials(url);

/** A URL's credentials never move to another server. */
function keepInUrl(url: string, stored: Holder['spec'] | undefined): string {
  if (stored?.url === undefined || originOf(url) !== originOf(stored.url)) return url;
  if (url === hideInUrl(stored.url, stored.format)) return stored.url;
  return stored.format === 'slack' ? url : restoreCredentials(url, stored.url);
}

const mapHeaders = (
  headers: WebhookSpec['headers'],
  valueOf: (name: string, value: string) => string,
): WebhookSpec['headers'] =>
  Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, valueOf(name, value)]));

/** A signing key stays with Muster, but a routing key is sent, so it too never moves to another server. */
function keepSecret(
  { secret = '', format }: Holder['spec'],
  stored: Holder['spec'] | undefined,
  onSameServer: Holder['spec'] | undefined,
): string {
  if (secret !== '' || format !== 'pagerduty') return secret || (stored?.secret ?? '');
  if (onSameServer?.format === format && onSameServer.secret) return onSameServer.secret;
  throw new MusterError('invalid', "spec.secret: is missing; give the routing key of PagerDuty's integration");
}

/** The resource as everyone sees it. */
export function withoutSecrets<T extends Resource>(resource: T): T {
  const { spec, status } = resource as Holder;
  return {
    ...resource,
    spec: {
      ...spec,
      ...(spec.checks && { checks: spec.checks.map(hideInCheck) }),
      ...(spec.claims && { claims: spec.claims.map(hideInClaim) }),
      ...(spec.url !== undefined && { url: hideInUrl(spec.url, spec.format), secret: '' }),
      ...(spec.headers && { headers: mapHeaders(spec.headers, () => HIDDEN) }),
    },
    status: { ...status, ...(status.agentChecks && { agentChecks: status.agentChecks.map(hideInCheck) }) },
  };
}

/** Puts back what `withoutSecrets` took out, so that a resource can be read, changed and applied again. */
export function keepSecrets<T extends Resource>(wanted: T, current: T | undefined): T {
  const { spec } = wanted as Holder;
  const stored = current as Holder | undefined;
  if (spec.url !== undefined) {
    const url = requireWhole('spec.url', keepInUrl(spec.url, stored?.spec));
    // Without its format, a URL that only that has hidden would show.
    if (url !== spec.url && hideInUrl(url, spec.format) === url) requireWhole('spec.url', spec.url);
    const onSameServer = originOf(url) === originOf(stored?.spec.url) ? stored?.spec : undefined;
    const headers = mapHeaders(spec.headers ?? {}, (name, value) =>
      requireWhole(`spec.headers.${name}`, value === HIDDEN ? (onSameServer?.headers?.[name] ?? HIDDEN) : value),
    );
    return { ...wanted, spec: { ...spec, url, headers, secret: keepSecret(spec, stored?.spec, onSameServer) } };
  }
  const known = [...(stored?.spec.checks ?? []), ...(stored?.status.agentChecks ?? [])];
  const storedAs = (check: Check): Check | undefined => known.find(({ name }) => name === check.name);
  const checks = spec.checks?.map((check, i) => keepInCheck(check, storedAs(check), `spec.checks[${i}]`));
  return checks ? { ...wanted, spec: { ...spec, checks } } : wanted;
}

/** A check is run again and again. */
const soughtByCheck = new WeakMap<Check, readonly string[]>();

/** The longest first. */
function secretsOf(check: Check): string[] {
  const headers = check.httpGet?.httpHeaders ?? [];
  const secrets = [
    ...headers.filter(({ name, value }) => isCredential(name, value)),
    ...[...Object.values(textsOf(check)), ...headers.map(({ value }) => value)].flatMap(credentialsIn),
  ].flatMap(({ value }) => [value, value.replace(/^\w+ /, '')]);
  return secrets.filter(({ length }) => length >= SHORTEST_SOUGHT).sort((a, b) => b.length - a.length);
}

/** A server or a command may repeat what it was sent, and a check's message goes to every reader. */
export function hideInMessage(check: Check, message: string): string {
  const secrets = soughtByCheck.get(check) ?? secretsOf(check);
  soughtByCheck.set(check, secrets);
  return secrets.reduce((text, secret) => text.replaceAll(secret, HIDDEN), message.replace(URL_PASSWORD, HIDDEN));
}
