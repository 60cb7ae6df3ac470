import { readFileSync, writeFileSync } from 'node:fs';
import { startHttpServer, startNats, tempDir } from '@muster/testing';
import { isInstalled, reservePorts } from '@muster/testing/lab';
import { beforeAll, describe, expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { muster, spawnMuster } from './support/muster.ts';
import { makeSecrets } from './support/secrets.ts';

/** Each check's finding on one line. */
async function doctor(env, ...flags) {
  const { code, stdout, stderr } = await muster(['doctor', '-o', 'json', ...flags], { env });
  expect(stderr).toBe('');
  const { items } = JSON.parse(stdout);
  expect(items.filter(({ status, cure }) => (status === 'ok') !== (cure === ''))).toEqual([]);
  expect(code).toBe(items.some(({ status }) => status === 'failing') ? 1 : 0);
  return Object.fromEntries(items.map(({ check, status, message, cure }) => [check, `${status}: ${message}; ${cure}`]));
}

const like = (pattern) => expect.stringMatching(pattern);
const notWell = (findings) => Object.keys(findings).filter((check) => !findings[check].startsWith('ok'));

it('finds all well with "muster dev", and says what to start once that has stopped', async () => {
  const [port, natsPort] = (await reservePorts(2)).map(String);
  const dev = spawnMuster(['dev', '--port', port, '--nats-port', natsPort, '--data-dir', tempDir()]);
  await dev.waitForLine('Try these');
  const env = { MUSTER_URL: `http://127.0.0.1:${port}`, MUSTER_NATS_URL: `nats://127.0.0.1:${natsPort}` };

  const findings = await doctor(env);
  expect(Object.keys(findings)).toEqual([
    ...['nats', 'credentials', 'nats-version', 'nats-sync', 'store', 'registration', 'health-aggregation'],
    ...[
      'membership',
      'remediation',
      'incidents',
      'notifier',
      'prober',
      'router',
      'dns',
      'consul-api',
      'xds',
      'gateway',
      'token',
      'dead-hosts',
    ],
  ]);
  expect(notWell(findings)).toEqual(isInstalled('haproxy') ? [] : ['router']);

  await dev.stop();
  const { code, stdout } = await muster(['doctor'], { env });
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /^nats +failing +cannot connect to nats:.*^What to do:\n {2}nats: start it, as "muster dev"/ms,
  );
  expect(stdout).toMatch(/^ {2}gateway: start one with "muster dev"/m);
});

it('does not guess at the settings of an empty NATS, or take a stranger for a gateway', async () => {
  const [nats, stranger] = await Promise.all([startNats(), startHttpServer()]);
  expect(await doctor({ MUSTER_NATS_URL: nats.url, MUSTER_URL: stranger.url })).toMatchObject({
    'nats-sync': like(/^unknown: .*\/jsz/),
    store: like(/^failing: there is no MUSTER_HEALTH/),
    registration: like(/^failing: not running.*"muster serve registration"/),
    gateway: like(/^failing: .*not as a Muster gateway would; set MUSTER_URL/),
  });
});

describe('with credentials', () => {
  let fleet;
  const asAdmin = (env = {}) => doctor({ ...fleet.env, ...env }, ...fleet.secrets.flagsOf('admin'));
  beforeAll(async () => {
    fleet = await startFleet({
      secured: true,
      services: ['registration', 'membership', 'gateway'],
      processes: ['membership'],
    });
  });

  it('reads the settings of NATS, and tells running services from missing and hung ones', async () => {
    await fleet.service('membership').freeze();
    const findings = await asAdmin().finally(() => fleet.service('membership').thaw());
    expect(findings).toMatchObject({
      credentials: like(/^ok: .*over TLS/),
      'nats-sync': like(/^ok: each write is synced/),
      registration: like(/^ok: 1 replica connected, one leading/),
      auth: like(/^ok: 1 replica connected/),
      membership: like(/^failing: 1 replica connected, but none leads/),
      'health-aggregation': like(/^failing: not running/),
      dns: like(/^warning: not running/),
      token: like(/^ok: the gateway accepts it/),
    });
  });

  it('names credentials that are missing or wrong, and shows no secret', async () => {
    const url = fleet.nats.url.replace('//', '//admin:hunter2@');
    const [missing, another, wrong] = await Promise.all([
      doctor({ ...fleet.env, MUSTER_TOKEN: undefined }),
      doctor({ ...fleet.env, MUSTER_TOKEN: 'stale' }, ...fleet.secrets.flagsOf('dns')),
      asAdmin({ MUSTER_NATS_URL: url }),
    ]);
    expect(missing).toMatchObject({
      credentials: like(/^failing: .*give --credentials/),
      services: like(/^unknown/),
      gateway: like(/^ok/),
      token: like(/^failing: .*no bearer token; set MUSTER_TOKEN/),
    });
    expect(another).toMatchObject({
      credentials: like(/^failing: the file is for dns/),
      token: like(/^failing: the token is not known/),
    });
    expect(wrong.credentials).toMatch(/^failing: NATS refuses them/);
    expect(JSON.stringify(wrong)).not.toContain('hunter2');
  });
});

it('has remediation warn, unasked, of a NATS that does not sync each write', async () => {
  const secrets = await makeSecrets();
  writeFileSync(secrets.natsConfig, readFileSync(secrets.natsConfig, 'utf8').replace('"always"', '"2m"'));
  const fleet = await startFleet({ secrets, services: ['remediation'] });
  await expect.poll(() => fleet.service('remediation').lines.join()).toContain('NATS does not sync each write');
});
