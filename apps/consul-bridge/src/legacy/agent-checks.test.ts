import { createServer } from 'node:net';
import { applyResource } from '@muster/bus';
import { kinds } from '@muster/contracts';
import { onCleanup } from '@muster/testing';
import { beforeAll, expect, it } from 'vitest';
import { describeWithConsul, metricOf, passes, podWorkload, problemsOf, startLab } from '../test/lab.ts';

describeWithConsul('a legacy pod', () => {
  let lab, bridge;
  beforeAll(async () => {
    lab = await startLab();
    bridge = await lab.startBridge();
  });
  const legacy = (name, facts) => podWorkload(name, 'web', { consul: 'legacy', ...facts });
  const agent = (path) => lab.consul.call('GET', `agent/${path}`);
  const checkOf = async (pod) => (await agent('checks'))[`default/${pod}-web/kubernetes-health-check`];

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
    await passes(bridge, 'consul-agents');
    await lab.remove(pod);
    await passes(bridge);
    expect(await metricOf(bridge, 'consul_writes_total')).toBe(writes);
    expect(await theirs()).toEqual(before);
    expect(await lab.nodes()).toEqual(['lab']);
  });

  it('has its check back after its agent is replaced, as a managed pod has its instances', async () => {
    await registerItself('old-1');
    await Promise.all([lab.put(legacy('old-1'), 'failing'), lab.put(podWorkload('new-1', 'web'))]);
    await expect.poll(() => checkOf('old-1')).toMatchObject({ Status: 'critical' });
    await lab.consul.restart({ wipe: true });
    await registerItself('old-1');
    await expect.poll(() => lab.statuses('web')).toEqual({ 'new-1-web': 'passing', 'old-1-web': 'critical' });
  });

  it('needs no audit for that, if Kubernetes has told of the new agent', async () => {
    await bridge.restart({
      args: ['--audit-interval', '1h'],
    });
    await lab.setCheck(legacy('old-1'), 'passing');
    await expect.poll(() => checkOf('old-1')).toMatchObject({ Status: 'passing' });
    await lab.consul.call('PUT', 'agent/check/deregister/default/old-1-web/kubernetes-health-check');
    await lab.put(legacy('old-1', { consulAgent: 'next' }));
    await expect.poll(() => checkOf('old-1')).toMatchObject({ Status: 'passing' });
  });

  it('is not held up by the agent of another node that hangs', async () => {
    const sockets = [];
    const silent = createServer((socket) => sockets.push(socket.on('error', () => undefined)));
    await new Promise((resolve) => silent.listen(lab.consul.port, '127.0.0.2', resolve));
    onCleanup(() => void [silent.close(), sockets.map((socket) => socket.destroy())]);
    const stuck = await lab.put(legacy('stuck', { hostIp: '127.0.0.2' }));
    await expect.poll(() => sockets.length).toBeGreaterThan(0);

    await registerItself('old-2');
    await Promise.all([lab.put(legacy('old-2')), lab.put(podWorkload('new-2', 'web'))]);
    await expect.poll(() => lab.statuses('web')).toMatchObject({ 'new-2-web': 'passing', 'old-2-web': 'passing' });
    await expect.poll(() => problemsOf(bridge, stuck)).toMatch(/cannot reach Consul at http:\/\/127.0.0.2.*timeout/);
    await lab.remove(stuck);
  });

  it('is believed only if a Kubernetes bridge wrote it', async () => {
    await registerItself('written');
    await applyResource(lab.bus, kinds.Workload, legacy('written', { spec: { reporting: '' } }));
    await expect.poll(() => lab.fleet.health('written.web')?.state).toBe('healthy');
    await lab.setCheck(legacy('old-2'), 'failing');
    await expect.poll(() => checkOf('old-2')).toMatchObject({ Status: 'critical' });
    expect(await checkOf('written')).toBeUndefined();
  });
});
