import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';
import { kinds } from '@muster/contracts';
import { applyResource } from '@muster/platform/store';
import { fakeClock, onCleanup } from '@muster/testing';
import { beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { describeWithConsul, metricOf, passes, podWorkload, problemsOf, useLab } from './lab.ts';

let lab, bridge, clock;
/** An agent connects to a managed pod's proxy, so every such pod here has this address. The port is fixed. */
const address = `127.${randomInt(1, 255)}.${randomInt(1, 255)}.${randomInt(1, 255)}`;
const managed = (name, service, facts) => podWorkload(name, service, { ...facts, spec: { address } });
const legacy = (name, facts) => podWorkload(name, 'web', { consul: 'legacy', ...facts });
const agent = (path) => lab.consul.call('GET', `agent/${path}`);
const checkOf = async (pod, service = 'web') =>
  (await agent('checks'))[`default/${pod}-${service}/kubernetes-health-check`];

/** The connections to an agent that never answers. */
async function listenAsAgent(host) {
  const sockets = [];
  const silent = createServer((socket) => sockets.push(socket.on('error', () => undefined)));
  await new Promise((resolve) => silent.listen(lab.consul.port, host, resolve));
  onCleanup(() => void [silent.close(), sockets.map((socket) => socket.destroy())]);
  return sockets;
}

describeWithConsul("on its node's agent", () => {
  lab = useLab();
  beforeAll(async () => {
    const proxy = createServer((socket) => socket.destroy());
    await new Promise((resolve, reject) => proxy.on('error', reject).listen(20_000, address, resolve));
    onCleanup(() => void proxy.close());
  });
  beforeEach(async () => {
    clock = fakeClock({ isTicking: true });
    bridge = await lab.startBridge({ clock });
  });
  describe('a legacy pod', testLegacyPods);
  describe('a managed pod in agent mode', testAgentMode);
});

function testLegacyPods() {
  /** What the pod's own sidecar does, but with a check that sends nothing to the pod. */
  async function registerItself(pod) {
    const Proxy = { DestinationServiceName: 'web', DestinationServiceID: `${pod}-web` };
    for (const service of [
      { ID: `${pod}-web`, Name: 'web' },
      { ID: `${pod}-proxy`, Name: 'web-sidecar-proxy', Kind: 'connect-proxy', Proxy, Check: { TTL: '1h' } },
    ]) {
      await lab.consul.call('PUT', 'agent/service/register', { Address: '198.51.100.7', Port: 80, ...service });
    }
  }

  it('gets a check once it has registered itself, and nothing else is written or removed', async () => {
    const pod = await lab.put(legacy('old-0'), 'failing');
    await expect.poll(() => problemsOf(bridge, pod)).toMatch(/agent at 127.0.0.1 refused .*"old-0-web" does not exist/);
    expect(await agent('services')).toEqual({});

    await registerItself('old-0');
    const theirs = async () => [await agent('services'), (await agent('checks'))['service:old-0-proxy']];
    const before = await theirs();
    const check = { Name: 'Kubernetes Health Check', ServiceID: 'old-0-web', Type: 'ttl' };
    await expect
      .poll(() => checkOf('old-0'))
      .toMatchObject({ ...check, Status: 'critical', Output: 'Pod "default/old-0" is not ready' });
    await lab.setCheck(pod, 'passing');
    await expect.poll(() => checkOf('old-0')).toMatchObject({ Output: 'Kubernetes health checks passing' });
    await expect.poll(() => lab.statuses('web')).toEqual({ 'old-0-web': 'passing' });

    const writes = await metricOf(bridge, 'consul_writes_total');
    await passes(bridge, 'consul-legacy-agents');
    await lab.remove(pod);
    await passes(bridge);
    expect(await metricOf(bridge, 'consul_writes_total')).toBe(writes);
    expect(await theirs()).toEqual(before);
    expect(await lab.nodes()).toEqual(['lab']);
  });

  it('has its check back after its agent is replaced, as a managed pod has its instances', async () => {
    await registerItself('old-1');
    await Promise.all([lab.put(legacy('old-1'), 'failing'), lab.put(managed('new-1', 'web'))]);
    await expect.poll(() => checkOf('old-1')).toMatchObject({ Status: 'critical' });
    await lab.consul.restart({ wipe: true });
    await registerItself('old-1');
    const want = { 'new-1-web': 'passing', 'old-1-web': 'critical' };
    await clock.runUntil(expect.poll(() => lab.statuses('web')).toEqual(want));
  });

  it('needs no audit for that, if Kubernetes has told of the new agent', async () => {
    await bridge.restart({ args: ['--audit-interval', '1h'] });
    await registerItself('old-1');
    await lab.put(legacy('old-1'));
    await expect.poll(() => checkOf('old-1')).toMatchObject({ Status: 'passing', Output: expect.stringMatching(/./) });
    await lab.consul.call('PUT', 'agent/check/deregister/default/old-1-web/kubernetes-health-check');
    await lab.put(legacy('old-1', { consulAgent: 'next' }));
    await expect.poll(() => checkOf('old-1')).toMatchObject({ Status: 'passing' });
  });

  it('is not held up by the agent of another node that hangs', async () => {
    const sockets = await listenAsAgent('127.0.0.2');
    const stuck = await lab.put(legacy('stuck', { hostIp: '127.0.0.2' }));
    await expect.poll(() => sockets.length).toBeGreaterThan(0);

    await registerItself('old-2');
    await Promise.all([lab.put(legacy('old-2')), lab.put(managed('new-2', 'web'))]);
    await expect.poll(() => lab.statuses('web')).toMatchObject({ 'new-2-web': 'passing', 'old-2-web': 'passing' });
    await clock.advance(60_000);
    await expect.poll(() => problemsOf(bridge, stuck)).toMatch(/cannot reach Consul at http:\/\/127.0.0.2.*timed out/);
  });

  it('is believed only if a Kubernetes bridge wrote it', async () => {
    await registerItself('written');
    const written = legacy('written', { spec: { reporting: '' } });
    await applyResource(lab.bus, kinds.Workload, written);
    await expect.poll(() => lab.fleet.health('written.web')?.state).toBe('healthy');
    await registerItself('old-2');
    await lab.put(legacy('old-2'), 'failing');
    await expect.poll(() => checkOf('old-2')).toMatchObject({ Status: 'critical' });
    expect(await checkOf('written')).toBeUndefined();
  });
}

function testAgentMode() {
  const restart = (...more) => bridge.restart({ args: ['--managed-pods', 'agent', ...more] });
  const idsOf = async (service) => Object.keys(await agent('services')).filter((id) => id.includes(`-${service}`));
  const pair = (id) => [id, `${id}-sidecar-proxy`];
  const register = (service) => lab.consul.call('PUT', 'agent/service/register', service);
  /** Puts passing pods, and returns once the agent has all of them. */
  async function settle(...pods) {
    for (const pod of pods) await lab.put(pod);
    for (const { metadata } of pods)
      await expect.poll(() => aliasOf(metadata.name.replace('.', '-'))).toMatchObject({ Status: 'passing' });
  }
  const aliasOf = async (id) => (await agent('checks'))[`service:${id}-sidecar-proxy:2`];

  it('moves there from the catalog, with its check and both checks of its proxy, and then rests', async () => {
    await lab.put(managed('new-1', 'web'));
    await expect.poll(lab.nodes).toContain('n1-virtual');
    await restart();
    const annotations = { 'connect-service-upstreams': 'db:1234' };
    const pod = await lab.put(managed('api-0', 'api', { annotations }), 'failing');
    await expect.poll(() => idsOf('api')).toEqual(pair('api-0-api'));
    await expect.poll(() => idsOf('web')).toEqual(pair('new-1-web'));
    await expect.poll(lab.nodes).toEqual(['lab']);
    const Meta = { 'managed-by': 'muster', 'muster-cluster': 'east', 'k8s-service-name': 'api' };
    expect(await agent('services')).toMatchObject({
      'new-1-web': { Meta: { 'pod-name': 'new-1' } },
      'api-0-api': { Service: 'api', Address: address, Port: 8080, Meta },
      'api-0-api-sidecar-proxy': { Port: 20_000, Meta, Proxy: { Upstreams: [{ DestinationName: 'db' }] } },
    });
    expect(await agent('checks')).toMatchObject({
      'default/api-0-api/kubernetes-health-check': { Type: 'ttl', Output: 'Pod "default/api-0" is not ready' },
      'service:api-0-api-sidecar-proxy:1': { Name: 'Proxy Public Listener', Type: 'tcp' },
      'service:api-0-api-sidecar-proxy:2': { Name: 'Destination Alias', Status: 'critical' },
    });
    await lab.setCheck(pod, 'passing');
    await expect.poll(() => aliasOf('api-0-api')).toMatchObject({ Status: 'passing' });

    await passes(bridge, 'consul-pod-agents');
    const writes = await metricOf(bridge, 'consul_writes_total');
    await passes(bridge, 'consul-pod-agents');
    expect(await metricOf(bridge, 'consul_writes_total')).toBe(writes);
  });

  it('keeps its check current while the agent refuses its service, and holds up no other', async () => {
    await restart();
    await settle(managed('api-0', 'api'));
    const bad = await lab.put(managed('api-0', 'api', { annotations: { 'service-meta-a.b': 'c' } }), 'failing');
    await expect.poll(() => problemsOf(bridge, bad)).toMatch(/agent at 127.0.0.1 refused it: .*invalid characters/);
    await expect.poll(() => checkOf('api-0', 'api')).toMatchObject({ Status: 'critical' });
    await lab.put(managed('api-1', 'api'));
    await expect.poll(() => idsOf('api')).toEqual([...pair('api-0-api'), ...pair('api-1-api')]);
    await lab.remove(bad);
    await expect.poll(() => idsOf('api')).toEqual(pair('api-1-api'));
  });

  it("is restored on a new agent, where it leaves consul-k8s's instance alone until --adopt", async () => {
    await restart('--audit-interval', '1h');
    await settle(managed('api-1', 'api'));
    await lab.setCheck(managed('api-1', 'api'), 'failing');
    await expect.poll(() => checkOf('api-1', 'api')).toMatchObject({ Status: 'critical' });
    for (const id of pair('api-1-api')) await lab.consul.call('PUT', `agent/service/deregister/${id}`);
    const Meta = {
      'managed-by': 'consul-k8s-endpoints-controller',
      'k8s-service-name': 'pay',
      'k8s-namespace': 'default',
    };
    for (const ID of ['pay-0-pay', 'pay-9-pay']) await register({ ID, Name: 'pay', Meta });
    await lab.put(managed('api-1', 'api', { consulAgent: 'next' }));
    await expect.poll(() => aliasOf('api-1-api')).toMatchObject({ Status: 'passing' });

    const pod = await lab.put(managed('pay-0', 'pay'));
    await expect.poll(() => problemsOf(bridge, pod)).toContain('--adopt');
    expect(await checkOf('pay-0', 'pay')).toBeUndefined();
    await restart('--adopt');
    await expect.poll(() => idsOf('pay')).toEqual([...pair('pay-0-pay'), 'pay-9-pay']);
    await lab.remove(pod);
    await expect.poll(() => idsOf('pay')).toEqual(['pay-9-pay']);
  });

  it('is handed over from consul-k8s with its Service, and back', async () => {
    const MARK = 'consul-k8s-endpoints-controller';
    const Meta = { 'managed-by': MARK, 'k8s-service-name': 'pay', 'k8s-namespace': 'default' };
    const registerAsConsulK8s = () => register({ ID: 'pay-0-pay', Name: 'pay', Meta });
    const owner = async () => (await lab.consul.call('GET', 'agent/service/pay-0-pay')).Meta['managed-by'];
    const problems = () => metricOf(bridge, 'consul_problems');
    await restart();
    await registerAsConsulK8s();
    await lab.put(managed('pay-0', 'pay'));
    await expect.poll(problems).toBe(1);
    expect(await owner()).toBe(MARK);

    await lab.put(managed('pay-0', 'pay', { isHandedOver: true }));
    await expect.poll(owner).toBe('muster');
    await expect.poll(() => checkOf('pay-0', 'pay')).toMatchObject({ Status: 'passing' });
    await expect.poll(problems).toBe(0);

    await lab.put(managed('pay-0', 'pay'));
    await expect.poll(() => registerAsConsulK8s().then(problems)).toBe(1);
    await passes(bridge);
    expect(await owner()).toBe(MARK);
  });

  it('is removed by its marks, also if it ended while the bridge was away or its agent is dead', async () => {
    const marks = { 'managed-by': 'muster', 'muster-cluster': 'east', 'muster-namespace': 'default' };
    const pods = [managed('api-0', 'api'), managed('api-1', 'api'), managed('new-1', 'web')];
    await restart();
    await settle(...pods);
    await register({ ID: 'old-1-web', Name: 'web' });
    await bridge.stop();
    await register({ ID: 'west-api', Name: 'api', Meta: { ...marks, 'muster-cluster': 'west' } });
    await register({ ID: 'unheard-api', Name: 'api', Meta: { ...marks, 'muster-workload': 'unheard' } });
    await lab.consul.call('PUT', 'catalog/register', {
      ...{ Node: 'dead', Address: '127.0.0.1', Check: { CheckID: 'serfHealth', Name: 'Serf', Status: 'critical' } },
      Service: { ID: 'api-0-api', Service: 'api', Meta: { ...marks, 'muster-workload': 'api-0.api' } },
    });
    for (const pod of pods) await lab.remove(pod);
    await restart();
    await expect.poll(async () => Object.keys(await lab.statuses('api'))).toEqual(['unheard-api', 'west-api']);
    await expect.poll(() => idsOf('web')).toEqual(['old-1-web']);
  });

  it('sends the token to no address that only the catalog names, until the operator allows it', async () => {
    const stranger = await listenAsAgent('127.0.0.3');
    await lab.consul.call('PUT', 'catalog/register', {
      ...{ Node: 'odd', Address: '127.0.0.3', Check: { CheckID: 'serfHealth', Name: 'Serf', Status: 'passing' } },
      Service: { Service: 'another', Meta: { 'managed-by': 'muster', 'muster-cluster': 'east' } },
    });
    await restart();
    await expect
      .poll(() => [stranger, bridge.lines.join()])
      .toEqual([[], expect.stringContaining('the token may not be sent to 127.0.0.3')]);

    await restart('--agent-networks', '127.0.0.2/31');
    await expect.poll(() => stranger.length).toBeGreaterThan(0);
    const outside = await lab.put(managed('api-0', 'api'));
    await expect.poll(() => problemsOf(bridge, outside)).toContain('the token may not be sent to 127.0.0.1');
    expect(await idsOf('api')).toEqual([]);
  });

  it('moves back to the catalog, and then calls no agent on the word of the catalog', async () => {
    const stranger = await listenAsAgent('127.0.0.3');
    await restart();
    await lab.put(managed('back-0', 'back'));
    await expect.poll(() => lab.statuses('back-sidecar-proxy')).toHaveProperty(['back-0-back-sidecar-proxy']);
    await bridge.stop();
    await lab.consul.call('PUT', 'catalog/register', {
      ...{ Node: 'odd', Address: '127.0.0.3', Check: { CheckID: 'serfHealth', Name: 'Serf', Status: 'passing' } },
      Service: { Service: 'another', Meta: { 'managed-by': 'muster', 'muster-cluster': 'east' } },
    });
    await bridge.restart({ args: [] });
    await expect.poll(() => idsOf('back')).toEqual([]);
    expect(stranger).toEqual([]);
    await expect.poll(() => lab.entries('back')).toMatchObject([{ Node: { Node: 'n1-virtual' } }]);
  });
}
