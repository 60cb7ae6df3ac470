import { join } from 'node:path';
import { expect, it } from 'vitest';
import { readAccess } from './access.ts';

it.each([
  [{}, { origin: 'http://127.0.0.1:8500', headers: {}, tls: { rejectUnauthorized: true } }],
  [{ CONSUL_HTTP_ADDR: 'consul:1', CONSUL_HTTP_TOKEN: '' }, { origin: 'http://consul:1' }],
  [{ CONSUL_HTTP_ADDR: 'https://[::1]:1/' }, { origin: 'https://[::1]:1' }],
  [{ CONSUL_HTTP_ADDR: 'http://consul:1', CONSUL_HTTP_SSL: 'T' }, { origin: 'https://consul:1' }],
  [{ CONSUL_HTTP_ADDR: 'unix:///run/consul.sock' }, { socketPath: '/run/consul.sock' }],
  [{ CONSUL_HTTP_AUTH: 'a:b' }, { headers: { authorization: 'Basic YTpi' } }],
  [{ CONSUL_HTTP_AUTH: 'a:€' }, { headers: { authorization: 'Basic YTrigqw=' } }],
  [{ CONSUL_HTTP_SSL_VERIFY: 'false' }, { tls: { rejectUnauthorized: false } }],
])('reads %j', (env, want) => expect(readAccess(env)).toMatchObject(want));

it.each([
  [{ CONSUL_HTTP_ADDR: 'ftp://consul' }, 'CONSUL_HTTP_ADDR: this is no address'],
  [{ CONSUL_HTTP_ADDR: 'consul:port' }, 'CONSUL_HTTP_ADDR: this is no address'],
  [{ CONSUL_HTTP_SSL: 'yes' }, 'CONSUL_HTTP_SSL: "yes" is not true or false'],
  [{ CONSUL_HTTP_TOKEN: 'two\nlines' }, 'this is no token'],
  [{ CONSUL_CACERT: join(import.meta.dirname, 'missing.pem') }, 'CONSUL_CACERT: cannot read it'],
  [{ CONSUL_CLIENT_CERT: import.meta.filename }, 'set both or neither'],
  [{ CONSUL_CLIENT_CERT: import.meta.filename, CONSUL_CLIENT_KEY: import.meta.filename }, 'give both as PEM files'],
])('refuses bad variables (%#)', (env, want) => expect(() => readAccess(env)).toThrow(want));
