import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createSecureContext, type ConnectionOptions } from 'node:tls';
import { messageOf, MusterError } from '@muster/contracts/core';
import { parseGoBoolean } from '@muster/domain/model';

/** Where a Consul agent is, and how to get in. */
export interface Access {
  readonly origin: string;
  readonly socketPath?: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly tls: Pick<ConnectionOptions, 'ca' | 'cert' | 'key' | 'servername' | 'rejectUnauthorized'>;
}

const UNIX = 'unix://';

function refuse(variable: string, cause: string): never {
  throw new MusterError('usage', `${variable}: ${cause}`);
}

/** Reads the variables that Consul's own tools read. An empty one counts as unset. */
export function readAccess(env: NodeJS.ProcessEnv): Access {
  const given = (name: string): string | undefined => (env[name] === '' ? undefined : env[name]);
  const flag = (name: string): boolean | undefined => {
    const text = given(name);
    if (text === undefined) return undefined;
    return parseGoBoolean(text) ?? refuse(name, `${JSON.stringify(text)} is not true or false`);
  };
  const load = <T>(name: string, read: (path: string) => T): T | undefined => {
    const path = given(name);
    try {
      return path === undefined ? undefined : read(path);
    } catch (error) {
      return refuse(name, `cannot read it (${messageOf(error)}); correct the path or its permissions`);
    }
  };

  const token = [load('CONSUL_HTTP_TOKEN_FILE', readText)?.trim(), given('CONSUL_HTTP_TOKEN')?.trim()].find(Boolean);
  if (token !== undefined && !/^[!-~]+$/.test(token)) {
    refuse('CONSUL_HTTP_TOKEN or CONSUL_HTTP_TOKEN_FILE', "this is no token; give the token's SecretID alone");
  }
  const login = given('CONSUL_HTTP_AUTH');
  const basic = login && Buffer.from(login.includes(':') ? login : `${login}:`).toString('base64');
  const tls = {
    ca: load('CONSUL_CACERT', readText) ?? load('CONSUL_CAPATH', readFolder),
    cert: load('CONSUL_CLIENT_CERT', readText),
    key: load('CONSUL_CLIENT_KEY', readText),
    servername: given('CONSUL_TLS_SERVER_NAME')?.replace(/:\d+$/, ''),
    rejectUnauthorized: flag('CONSUL_HTTP_SSL_VERIFY') ?? true,
  };
  checkKeyPair(tls);
  return {
    ...locate(given('CONSUL_HTTP_ADDR') ?? '127.0.0.1:8500', flag('CONSUL_HTTP_SSL') ?? false),
    headers: { ...(token && { 'x-consul-token': token }), ...(basic && { authorization: `Basic ${basic}` }) },
    tls,
  };
}

const readText = (path: string): string => readFileSync(path, 'utf8');

const readFolder = (path: string): string[] =>
  readdirSync(path, { withFileTypes: true })
    // A mounted Secret keeps its data behind entries whose names start with two dots.
    .filter((entry) => !entry.isDirectory() && !entry.name.startsWith('..'))
    .map(({ name }) => readText(join(path, name)));

function checkKeyPair({ cert, key }: Access['tls']): void {
  const variables = 'CONSUL_CLIENT_CERT and CONSUL_CLIENT_KEY';
  if ((cert === undefined) !== (key === undefined)) refuse(variables, 'only one is set; set both or neither');
  try {
    createSecureContext({ cert, key });
  } catch (error) {
    refuse(variables, `they are not a certificate and its key (${messageOf(error)}); give both as PEM files`);
  }
}

function locate(address: string, useTls: boolean): Pick<Access, 'origin' | 'socketPath'> {
  if (address.startsWith(UNIX)) return { origin: 'http://localhost', socketPath: address.slice(UNIX.length) };
  // CONSUL_HTTP_SSL wins over an address that says http.
  const scheme = useTls || address.startsWith('https://') ? 'https' : 'http';
  const text = `${scheme}://${address.replace(/^https?:\/\//, '')}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.href !== `${url?.origin}/`) {
    const forms = 'HOST:PORT, http://HOST:PORT, https://HOST:PORT or unix://PATH';
    refuse('CONSUL_HTTP_ADDR', `this is no address; write ${forms}`);
  }
  return { origin: url.origin };
}
