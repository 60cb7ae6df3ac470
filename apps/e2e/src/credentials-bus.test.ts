import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { apiCalls, HealthEvent, Hello, kinds, SetCheck, subscriptionConsumer, Workload } from '@muster/contracts';
import { Bus, call } from '@muster/platform/nats';
import { applyResource, deleteResource } from '@muster/platform/store';
import { fakeClock, onCleanup, send, testContext } from '@muster/testing';
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { beforeAll, expect, it, vi } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { manifest, quick, stateOf } from './support/scenarios.ts';
import { createToken } from './support/secrets.ts';

let fleet, gateway, streams, joinToken;
const token = (role, rest?) => createToken(fleet, role, rest);
const asAdmin = (target, line) => send(target, line, undefined, { authorization: `Bearer ${target.env.MUSTER_TOKEN}` });
const idOf = (text) => text.split('_')[1];
const refusal = (text) => fleet.service('auth').waitForLine(text);

async function dial(options, { nats, secrets } = fleet) {
  const connection = await connect({
    servers: nats.url,
    reconnect: false,
    tls: { ca: secrets.ca },
    ...options,
  });
  onCleanup(() => connection.close());
  return connection;
}
const agentLogin = (user, auth_token, pass = randomBytes(32).toString('hex')) => ({
  authenticator: () => ({ user, pass, auth_token }),
  inboxPrefix: `_INBOX.${user.replace('/', '.')}`,
});
const asAgent = (user, text = joinToken, pass?) => dial(agentLogin(user, text, pass));
const asReader = (text) => dial({ token: text, inboxPrefix: `_INBOX.${idOf(text)}` });
const isDenied = (request) => expect(request).rejects.toThrow(/Permissions Violation/i);
const firstOn = (connection, subject) => connection.subscribe(subject)[Symbol.asyncIterator]().next();

async function bridgeOf(cluster) {
  const credentials = fleet.secrets.credentialsOf(`kube-bridge.${cluster}`);
  const bus = Bus.forService(testContext('kube-bridge'), { natsUrl: fleet.nats.url, credentials, cluster });
  await bus.whenConnected(bus.scope.signal);
  return bus;
}

beforeAll(async () => {
  fleet = await startFleet({ secured: true });
  gateway = await dial(fleet.secrets.loginOf('gateway'));
  streams = await jetstreamManager(gateway, { checkAPI: false });
  joinToken = await token('agent', { namespaces: ['default'] });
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
  const inAnImage = readFileSync(`${agent.dataDir}/credential`, 'utf8').trim();
  await expect(asAgent('default/vm-1', '', inAnImage)).rejects.toThrow('Authorization Violation');
  const step = { namespace: 'default', repair: 'web-1-1', id: '', message: '' };
  await expect(call(await bridgeOf('east'), apiCalls.failStep, step)).rejects.toThrow('only for its own cluster');

  const logs = ['auth', 'gateway', 'registration', 'health-aggregation', 'membership', 'remediation'].flatMap(
    (name) => fleet.service(name).lines,
  );
  expect([...logs, ...agent.lines].filter((line) => /Violation|muster_\w{12}_|[0-9a-f]{64}/.test(line))).toEqual([]);
});

it('lets nobody in without a token, with the wrong kind, or in another namespace', async () => {
  const reader = await token('reader');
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
  const stranger = await fleet.startService('membership', { env: { MUSTER_CREDENTIALS: undefined }, ready: false });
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

it("takes an agent's service account from its token, whatever it says", async () => {
  await fleet.apply(
    manifest('Workload', 'vault', { address: '127.0.0.1', serviceAccount: 'vault', reporting: 'required' }),
  );
  const workloads = [{ workload: 'vault' }];
  const { stdout } = await fleet.muster(['token', 'create', '--role=agent', '--service-account=vault', '--ttl=never']);
  const liar = await fleet.startAgent({ name: 'vm-3', serviceAccount: 'vault', workloads });
  await liar.waitForLine('and this agent has default');
  await fleet.startAgent({ name: 'vm-4', workloads }, { env: { MUSTER_TOKEN: stdout.trim() } });
  await expect.poll(() => fleet.health('vault')).toMatchObject({ state: 'healthy', agent: 'vm-4' });
});

it('lets a token work on the subscription that it was made for, and on nothing else', async () => {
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
  for (const subscriptions of [[], ['billing']]) {
    const stranger = await asReader(await token('reader', { subscriptions }));
    await isDenied(stranger.request(`MUSTER.API.CONSUMER.MSG.NEXT.MUSTER_HEALTH.${own}`));
    await isDenied(stranger.request(`$JS.ACK.MUSTER_HEALTH.${own}.1.1.1.0.0`));
  }
  const reader = await asReader(await token('reader', { namespaces: ['shop'], subscriptions: ['audit'] }));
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
  const [reader, join] = [await token('reader'), await token('agent')];
  // NATS ends it by its own clock. On a busy machine so brief a token may be over before it is used.
  const brief = await vi.waitFor(async () => asReader(await token('reader', { ttl: '1s' })), { timeout: 45_000 });
  const secret = randomBytes(32).toString('hex');
  const connections = await Promise.all([
    brief,
    asReader(reader),
    asAgent('default/joined', join),
    asAgent('default/single', joinToken, secret),
  ]);
  const bystander = await asAgent('default/bystander');
  expect((await fleet.muster(['token', 'revoke', 'default/single'])).code).toBe(0);
  for (const text of [reader, join]) expect((await asAdmin(fleet, `DELETE /v1/tokens/${idOf(text)}`)).status).toBe(200);
  await expect.poll(() => connections.map((connection) => connection.isClosed())).toEqual([true, true, true, true]);
  await expect(asAgent('default/single', joinToken, secret)).rejects.toThrow('Authorization Violation');
  await expect(asReader(reader)).rejects.toThrow('Authorization Violation');
  expect(bystander.isClosed()).toBe(false);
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

it("keeps a bridge to its own cluster's lease, repairs and records", async () => {
  for (const name of ['kube-bridge', 'consul-bridge']) {
    const bridge = await dial(fleet.secrets.loginOf(`${name}.east`));
    const subjects = [
      `muster.v1.lease.${name}.west`,
      'muster.v1.api._.kube-bridge_west.apply-workloads',
      'muster.v1.resource.exportproblems.default.web.consul-bridge_west',
      ...['UPDATE', 'PURGE'].map((verb) => `$JS.API.STREAM.${verb}.MUSTER_RESOURCES`),
    ];
    for (const subject of subjects) await isDenied(bridge.request(subject));
    await isDenied(firstOn(bridge, 'muster.v1.api.*.*.bridge.west.vouch'));
    expect((await bridge.request(`muster.v1.lease.${name}.east`, '', { timeout: 30_000 })).json()).toHaveProperty(
      'seq',
    );
  }
});

it("lets a bridge write only its own cluster's objects", async () => {
  const [east, west] = await Promise.all(['east', 'west'].map(bridgeOf));
  const named = (name) => ({ namespace: 'default', name });
  const apply = (bus, name, cluster, options = {}) => {
    const workload = Workload.create({ metadata: named(name), status: { source: { cluster } } });
    return applyResource(bus, kinds.Workload, workload, { manager: `kube/${cluster}`, ...options });
  };
  const remove = (name, options) => deleteResource(east, kinds.Workload, named(name), options);
  const check = (workload, manager, takeOver = false) => {
    const request = { namespace: 'default', workload, result: { name: 'pod', status: 'passing' }, takeOver };
    return call(east, apiCalls.setCheck, SetCheck.create({ ...request, added: { manager, role: 'readiness' } }));
  };
  await Promise.all([apply(east, 'of-east', 'east'), apply(west, 'of-west', 'west')]);
  await fleet.apply(manifest('Workload', 'of-none', { address: '127.0.0.1' }));

  const attempts = [
    () => apply(east, 'of-west', 'west'),
    () => apply(east, 'new', 'west', { manager: 'kube/east' }),
    () => apply(east, 'of-none', 'east', { manager: 'manifest' }),
    () => remove('of-west', { manager: 'kube/west' }),
    () => remove('of-none', { manager: 'kube/east', takeOver: true }),
    () => check('of-west', 'kube/east'),
    () => check('of-none', 'kube/west'),
    () => check('of-none', 'kube/east', true),
  ];
  for (const attempt of attempts) await expect(attempt()).rejects.toThrow('only for its own cluster');
  await expect(apply(east, 'of-west', 'east', { takeOver: true })).rejects.toThrow('is managed by kube/west');
  await Promise.all([check('of-east', 'kube/east', true), check('of-none', 'kube/east')]);
  expect(await remove('of-east', { manager: 'kube/east' })).toMatchObject({ outcome: 'deleted' });
});

it("refuses a connected agent's name to another, gives it up once that one is gone, and forgets an agent that has left", async () => {
  const clock = fakeClock({ isTicking: true });
  const own = await startFleet({ secured: true, services: ['registration', 'health-aggregation', 'gateway'], clock });
  const [brief, lasting] = [await createToken(own, 'agent'), await createToken(own, 'agent', { ttl: 'never' })];
  const start = (name, text, options?) =>
    own.startAgent(
      { name, workloads: [{ name, address: '127.0.0.1' }] },
      { env: { MUSTER_TOKEN: text }, ready: true, ...options },
    );

  const first = await start('stays', lasting, { isProcess: true });
  await expect(dial(agentLogin('default/stays', lasting), own)).rejects.toThrow('Authorization Violation');
  await own.service('auth').waitForLine('the agent default/stays is connected');
  await first.kill();
  await clock.runUntil(stateOf(own, 'stays').toBeOneOf(['unknown', 'removed']));
  await start('stays', lasting);
  await stateOf(own, 'stays').toBe('healthy');

  await start('leaves', brief);
  const mute = await dial(agentLogin('default/mute', lasting), own);
  await asAdmin(own, 'DELETE /v1/namespaces/default/agents/leaves');
  const listed = async () => {
    const { items } = (await asAdmin(own, 'GET /v1/tokens')).body;
    return Object.fromEntries(items.map(({ id, state, expires }) => [id, [state, expires !== '']]));
  };
  await expect.poll(listed).toMatchObject({ 'default/leaves': ['valid', true], 'default/stays': ['valid', false] });

  await asAdmin(own, `DELETE /v1/tokens/${idOf(brief)}`);
  await own.service('auth').restart({ env: { MUSTER_FORGET_AFTER: '1s' } });
  const later = (read) => expect.poll(() => clock.advance(100).then(read));
  await later(listed).not.toHaveProperty(idOf(brief));
  await later(() => mute.isClosed()).toBe(true);
  const left = await listed();
  expect(left).not.toHaveProperty('default/leaves');
  expect(left).toMatchObject({ 'default/stays': ['valid', false], [idOf(lasting)]: ['valid', false] });
});
