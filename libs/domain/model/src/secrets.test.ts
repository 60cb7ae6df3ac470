import { Check, Webhook, Workload } from '@muster/contracts';
import { expect, it } from 'vitest';
import { hideInMessage, keepSecrets, withoutSecrets } from './secrets.ts';

const workload = (check) => Workload.create({ spec: { checks: [{ name: 'up', ...check }] } });
const header = (name, value) => workload({ httpGet: { httpHeaders: [{ name, value }] } });
const path = (text) => workload({ httpGet: { path: text } });
const command = (line) => workload({ exec: { command: line.split('|') } });
const webhook = (url, format = '') => Webhook.create({ spec: { url, format } });

it.each([
  ['Authorization', (v) => header('authorization', v)],
  ['a cookie', (v) => header('Cookie', v)],
  ['a key in a header', (v) => header('X-Api-Key', v)],
  ['a header of any name, by its scheme', (v) => header('X-Up', v), 'Bearer a'],
  ['a header of any name, by its looks', (v) => header('X-Up', v), '0a1b2c3d4e5f6a7b'],
  ['a query', (v) => path(`/up?full=1&token=${v}&token=${v}`)],
  ['a path', (v) => path(`/ping/${v}/up`), '5f2b1c9e-7a4d-4e0b-9c3a-1d2e3f4a5b6c'],
  ['a body', (v) => workload({ consul: { body: `{"user": "a", "password": "${v}"}` } })],
  ["curl's header", (v) => command(`curl|-H|Authorization: ${v}|http://web/up`), 'Bearer a'],
  ["curl's header in a shell", (v) => command(`sh|-c|curl -H 'X-Token: ${v}' -u me:${v} web`)],
  ["a command's URL", (v) => command(`psql|postgres://me:${v}@db:5432/shop`), 'p@ss'],
  ["a command's option", (v) => command(`mysqladmin|--password=${v}|ping`)],
  ["an option's next argument", (v) => command(`mongosh|--quiet|--password|${v}|db`)],
  ["an option's next word in a shell", (v) => command(`sh|-c|consul info -token '${v}'`)],
  ["a Webhook's query", (v) => webhook(`https://example.com/hook?v=1&sig=${v}`)],
  ["a Webhook's path", (v) => webhook(`https://example.com/hooks/12/${v}`), 'Zx9aB7cD5eF3gH1iJ0kL'],
  ['a Slack URL', (v) => webhook(`https://example.com/${v}`, 'slack'), 'a/b'],
])('hides %s, and keeps it when that is applied', (_name, make, secret = 'hunter2') => {
  expect(withoutSecrets(make(secret))).toEqual(make('(hidden)'));
  expect(keepSecrets(make('(hidden)'), make(secret))).toEqual(make(secret));
  expect(keepSecrets(make('other'), make(secret))).toEqual(make('other'));
  expect(() => keepSecrets(make('(hidden)'), undefined)).toThrow(/^spec\.\S+: holds \(hidden\)/);
});

it.each([
  header('Accept', 'application/json'),
  header('Host', 'a1b2c3d4e5f6a7b8c9.example.com'),
  header('Authorization', ''),
  path('/auth/healthz?verbose=1&exclude=etcd'),
  command('pg_isready|-h|auth-db:5432|--dbname=my-shop-prod-eu-west-1'),
  command('curl|--key|/etc/web.key|--anyauth|https://web/up|--no-keepalive|-f'),
  webhook('https://audit.example.com/muster?source=prod'),
])('shows what is no credential: %#', (resource) => {
  expect(withoutSecrets(resource)).toEqual(resource);
});

it('keeps each credential in its place through an edit, and moves none to another server', () => {
  const stored = path('/a?key=1&token=2');
  expect(keepSecrets(path('/b?token=(hidden)&x=y&key=(hidden)'), stored)).toEqual(path('/b?token=2&x=y&key=1'));
  expect(() => keepSecrets(webhook('https://b/?key=(hidden)'), webhook('https://a/?key=1'))).toThrow('spec.url');
  expect(() => keepSecrets(webhook('https://a/(hidden)'), webhook('https://a/b', 'slack'))).toThrow('spec.url');
});

it("takes a check's credentials out of its message", () => {
  const httpHeaders = [{ name: 'Authorization', value: 'Bearer open-sesame' }];
  const check = Check.create({ httpGet: { path: '/up?key=hunter2', httpHeaders } });
  expect(hideInMessage(check, 'HTTP 401: open-sesame may not GET /up?key=hunter2')).toBe(
    'HTTP 401: (hidden) may not GET /up?key=(hidden)',
  );
  expect(hideInMessage(check, 'no db://me:own@db:5432')).toBe('no db://me:(hidden)@db:5432');
});
