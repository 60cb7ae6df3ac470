import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { HealthEvent, Hello, subscriptionConsumer } from '@muster/contracts';
import { onCleanup } from '@muster/testing';
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { beforeAll, expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { manifest, quick, stateOf } from './support/scenarios.ts';

let fleet, gateway, streams, joinToken;
const token = async (...flags) => (await fleet.muster(['token', 'create', ...flags])).stdout.trim();
const idOf = (text) => text.split('_')[1];
const refusal = (text) => fleet.service('auth').waitForLine(text);

async function dial(options) {
  const connection = await connect({
    servers: fleet.nats.url,
    reconnect: false,
    tls: { ca: fleet.secrets.ca },
    ...options,
  });
  onCleanup(() => connection.close());
  return connection;
}
const asAgent = (user, auth_token = joinToken, pass = randomBytes(32).toString('hex')) =>
  dial({ authenticator: () => ({ user, pass, auth_token }), inboxPrefix: `_INBOX.${user.replace('/', '.')}` });
const asReader = (text) => dial({ token: text, inboxPrefix: `_INBOX.${idOf(text)}` });
const isDenied = (request) => expect(request).rejects.toThrow(/Permissions Violation/i);
const firstOn = (connection, subject) => connection.subscribe(subject)[Symbol.asyncIterator]().next();

beforeAll(async () => {
  fleet = await startFleet({ secured: true });
  gateway = await dial(fleet.secrets.loginOf('gateway'));
  streams = await jetstreamManager(gateway, { checkAPI: false });
  joinToken = await token('--role', 'agent', '-n', 'default');
});

it('runs the main job and a repair with credentials and TLS, and an agent needs its join token only once', async () => {
  const policy = {
    selector: { matchLabels: { app: 'web' } },
    unhealthyConditions: [{ type: 'Live', status: 'False', timeout: '0s' }],
  };
  await fleet.apply(manifest('RemediationPolicy', 'web', { ...policy, steps: [{ agent: { action: 'mend' } }] }));
  const flag = `${fleet.secrets.folder}/up`;
  const checks = [quick('alive', { role: 'liveness', exec: { command: ['test', '-e', flag] } })];
  const agent = await fleet.startAgent({
    name: 'vm-1',
    workloads: [
      {
        name: 'web-1',
        service: 'web',
        address: '127.0.0.1',
        labels: { app: 'web' },
        checks,
        actions: { mend: { command: ['touch', flag] } },
      },
    ],
  });
  await expect
    .poll(() =>
      fleet
        .eventsOf('web-1')
        .slice(-2)
        .map(({ state }) => state),
    )
    .toEqual(['dead', 'healthy']);
  await agent.restart({ env: { MUSTER_TOKEN: '' }, ready: true });

  const logs = ['auth', 'gateway', 'registration', 'health-aggregation', 'membership', 'remediation'].flatMap(
    (name) => fleet.service(name).lines,
  );
  expect([...logs, ...agent.lines].filter((line) => /Violation|muster_\w{12}_|[0-9a-f]{64}/.test(line))).toEqual([]);
});

it('lets nobody in without a token, with the wrong kind, or in another namespace', async () => {
  const reader = await token('--role', 'reader');
  const attempts = [
    () => dial({}),
    () => dial({ token: joinToken }),
    () => dial({ user: 'gateway', pass: 'guess' }),
    () => asAgent('default/x', reader),
    () => asAgent('shop/x'),
    () => dial({ authenticator: () => ({ user: 'default/*', pass: 'x'.repeat(64), auth_token: joinToken }) }),
  ];
  for (const attempt of attempts) await expect(attempt()).rejects.toThrow('Authorization Violation');
  await refusal('which is for other namespaces');
});

it('tells a process that lacks the authority what to set', async () => {
  const stranger = fleet.spawnMuster(['serve', 'membership', '--port', '0']);
  expect(await stranger.waitForLine('cannot reach NATS')).toContain('its certificate is not trusted; use ca.crt');
});

it("keeps an agent from speaking for another, reading another's commands, or writing to a stream", async () => {
  const agent = await asAgent('default/nosy');
  const subjects = [
    'muster.v1.agent.default.vm-1.report',
    'muster.v1.agent.shop.nosy.hello',
    'muster.v1.health.default.web.x',
    'muster.v1.api._.gateway.put-token',
    '$JS.API.STREAM.INFO.MUSTER_HEALTH',
  ];
  for (const subject of subjects) await isDenied(agent.request(subject));
  for (const subject of [
    'muster.v1.command.default.vm-1.*',
    'muster.v1.command.>',
    '_INBOX.default.vm-1.>',
    'muster.v1.health.>',
  ]) {
    await isDenied(firstOn(agent, subject));
  }

  const aimedAt = 'muster.v1.health.default.web.planted';
  const hello = Hello.encode(Hello.create({ instance: 'nosy' }));
  agent.publish('muster.v1.agent.default.nosy.hello', hello, { reply: aimedAt });
  await agent.request('muster.v1.agent.default.nosy.hello', hello, { timeout: 30_000 });
  expect(await streams.streams.getMessage('MUSTER_HEALTH', { last_by_subj: aimedAt })).toBeNull();
});

it("refuses a connected agent's name to another, and gives it up once that one is gone", async () => {
  const workloads = [{ name: 'db', address: '127.0.0.1' }];
  const agent = await fleet.startAgent({ name: 'vm-2', workloads }, { ready: true });
  await expect(asAgent('default/vm-2')).rejects.toThrow('Authorization Violation');
  await refusal('the agent default/vm-2 is connected');
  await agent.kill();
  rmSync(agent.dataDir, { recursive: true });
  await agent.restart({ ready: true });
  await stateOf(fleet, 'db').toBe('healthy');
});

it("takes an agent's service account from its token, whatever it says", async () => {
  await fleet.apply(
    manifest('Workload', 'vault', { address: '127.0.0.1', serviceAccount: 'vault', reporting: 'required' }),
  );
  const workloads = [{ workload: 'vault' }];
  const liar = await fleet.startAgent({ name: 'vm-3', serviceAccount: 'vault', workloads });
  await liar.waitForLine('and this agent has default');
  await fleet.startAgent(
    { name: 'vm-4', workloads },
    { env: { MUSTER_TOKEN: await token('--role', 'agent', '--service-account', 'vault') } },
  );
  await expect.poll(() => fleet.health('vault')).toMatchObject({ state: 'healthy', agent: 'vm-4' });
});

it("lets a reader read its own namespaces' subscriptions, and nothing else", async () => {
  await fleet.apply(manifest('Workload', 'till', { address: '127.0.0.1' }, { namespace: 'shop' }));
  const [own, other, all] = ['shop', 'default', ''].map((namespace) => subscriptionConsumer(namespace, 'audit'));
  for (const [name, namespace] of [
    [own, 'shop'],
    [other, 'default'],
    [all, '*'],
  ]) {
    await streams.consumers.add('MUSTER_HEALTH', {
      durable_name: name,
      ack_policy: 'explicit',
      filter_subject: `muster.v1.health.${namespace}.>`,
    });
  }
  const reader = await asReader(await token('--role', 'reader', '-n', 'shop'));
  const { consumers } = jetstream(reader, { apiPrefix: 'MUSTER.API' });
  const message = await (await consumers.get('MUSTER_HEALTH', own)).next();
  expect([HealthEvent.decode(message.data).workload, await message.ackAck()]).toEqual(['till', true]);

  for (const name of [other, all]) await isDenied(consumers.get('MUSTER_HEALTH', name));
  await isDenied(firstOn(reader, 'muster.v1.health.>'));
  const aimedAt = 'muster.v1.health.shop.web.planted';
  reader.publish(`MUSTER.API.CONSUMER.INFO.MUSTER_HEALTH.${own}`, '', { reply: aimedAt });
  await consumers.get('MUSTER_HEALTH', own);
  expect(await streams.streams.getMessage('MUSTER_HEALTH', { last_by_subj: aimedAt })).toBeNull();
});

it('cuts live connections when a token is revoked or expires', async () => {
  const [reader, join, brief] = await Promise.all([
    token('--role', 'reader'),
    token('--role', 'agent'),
    token('--role', 'reader', '--ttl', '5s'),
  ]);
  const secret = randomBytes(32).toString('hex');
  const connections = await Promise.all([
    asReader(brief),
    asReader(reader),
    asAgent('default/joined', join),
    asAgent('default/single', joinToken, secret),
  ]);
  const bystander = await asAgent('default/bystander');
  for (const id of [reader, idOf(join), 'default/single'])
    expect((await fleet.muster(['token', 'revoke', id])).code).toBe(0);
  await expect.poll(() => connections.map((connection) => connection.isClosed())).toEqual([true, true, true, true]);
  await expect(asAgent('default/single', joinToken, secret)).rejects.toThrow('Authorization Violation');
  await expect(asReader(reader)).rejects.toThrow('Authorization Violation');
  expect(bystander.isClosed()).toBe(false);
});

it('forgets an agent that has left, then its join token, and keeps those of an agent that stays', async () => {
  const [brief, lasting] = await Promise.all([token('--role', 'agent'), token('--role', 'agent')]);
  const start = (name, text) =>
    fleet.startAgent(
      { name, workloads: [{ name, address: '127.0.0.1' }] },
      { env: { MUSTER_TOKEN: text }, ready: true },
    );
  await Promise.all([start('leaves', brief), start('stays', lasting)]);
  const mute = await asAgent('default/mute', lasting);
  await fleet.muster(['delete', 'agent', 'leaves']);
  const listed = async () => {
    const headers = { authorization: `Bearer ${fleet.env.MUSTER_TOKEN}` };
    const { items } = await (await fetch(`${fleet.url}/v1/tokens`, { headers })).json();
    return Object.fromEntries(items.map(({ id, state, expires }) => [id, [state, expires !== '']]));
  };
  await expect.poll(listed).toMatchObject({ 'default/leaves': ['valid', true], 'default/stays': ['valid', false] });

  await fleet.muster(['token', 'revoke', brief]);
  await fleet.service('auth').restart({ env: { MUSTER_FORGET_AFTER: '1s' } });
  await expect.poll(listed).not.toHaveProperty(idOf(brief));
  await expect.poll(() => mute.isClosed()).toBe(true);
  const left = await listed();
  expect(left).not.toHaveProperty('default/leaves');
  expect(left).toMatchObject({ 'default/stays': ['valid', false], [idOf(lasting)]: ['valid', false] });
});

it('gives each service only its own subjects', async () => {
  const membership = await dial(fleet.secrets.loginOf('membership'));
  const subjects = [
    'muster.v1.health.default.web.x',
    'muster.v1.resource.tokens._.x',
    'muster.v1.command.default.vm-1.run-action',
    'muster.v1.lease.remediation',
    '$JS.API.STREAM.DELETE.MUSTER_HEALTH',
  ];
  for (const subject of subjects) for (const service of [membership, gateway]) await isDenied(service.request(subject));
});
