import { Resolver } from 'node:dns/promises';
import { kinds } from '@muster/contracts';
import { podFactsOf } from '@muster/domain/model';
import { beforeEach, expect, it } from 'vitest';
import { manifest } from '../support/scenarios.ts';
import { purge } from './lab.ts';
import { CORE, declared, isReady, metricOf, warningsAbout } from './services.ts';

const [PODS, SERVICES, NODES] = ['pods', 'services', 'nodes'].map(CORE);
const REGISTER = { 'muster.dev/register': 'true' };
const C = 'consul.hashicorp.com/';
const INJECTED = { [`${C}connect-inject-status`]: 'injected' };
const ARGS = ['--adapters', 'pods'];

export function testPods(lab) {
  let kube, api, fleet, startBridge, bridge;
  let addresses = 0;

  beforeEach(async () => {
    ({ kube, fleet, startBridge } = lab);
    ({ api } = kube);
    const labels = { 'topology.kubernetes.io/region': 'eu', 'topology.kubernetes.io/zone': 'eu-1' };
    await api.create(NODES, { metadata: { name: 'n1', labels } });
    bridge = await startBridge(ARGS, { user: 'observer' });
  });

  const at = (name, namespace = 'default') => ({ namespace, name });
  const addService = (name, { app = name, namespace, annotations = REGISTER, ...spec } = {}) =>
    api.create(SERVICES, {
      metadata: { ...at(name, namespace), annotations },
      spec: { selector: { app }, ports: [{ name: 'http', port: 80, targetPort: 8080 }], ...spec },
    });
  const setReady = (name, ready, status = {}, namespace = undefined) => {
    const conditions = [{ type: 'Ready', status: ready ? 'True' : 'False' }];
    return api.patch(PODS, at(name, namespace), { status: { ...status, conditions } }, 'status');
  };
  /** Its label `app` is its name up to the last hyphen. */
  async function addPod(name, { ready = true, ip = `198.51.100.${++addresses}`, namespace, labels, annotations } = {}) {
    const { metadata } = await api.create(PODS, {
      metadata: { ...at(name, namespace), labels: { app: name.replace(/-\w+$/, ''), ...labels }, annotations },
      spec: { nodeName: 'n1', containers: [{ name: 'app', image: 'app', ports: [{ containerPort: 8080 }] }] },
    });
    await setReady(name, ready, { phase: 'Running', hostIP: '203.0.113.1', podIP: ip, podIPs: [{ ip }] }, namespace);
    return { uid: metadata.uid, ip };
  }
  /** As the kubelet does once the containers have stopped. */
  const endPod = (name) => purge(api, PODS, at(name));
  const becomes = (name, state, namespace) => expect.poll(() => fleet.health(name, namespace)?.state).toBe(state);
  const statesOf = (name) => fleet.eventsOf(name).map(({ state }) => state);
  const workload = (name) => lab.stored(kinds.Workload, 'default', name);
  const checkOn = (name) => fleet.health(name)?.conditions.find(({ type }) => type === 'check/kubernetes');

  async function addWeb() {
    await addService('web');
    await addPod('web-0');
    await becomes('web-0.web.east', 'healthy');
  }

  it('registers a pod, which is not routable before Kubernetes says that it is ready', async () => {
    await addService('web');
    const { ip } = await addPod('web-0', { ready: false });
    await becomes('web-0.web.east', 'unready');
    expect(fleet.eventsOf('web-0.web.east').filter(({ routable }) => routable)).toEqual([]);
    expect(fleet.health('web-0.web.east')).toMatchObject({
      ...{ service: 'web', address: ip, ports: { http: 8080 }, locality: 'eu/eu-1', cluster: 'east' },
      labels: { app: 'web', 'muster.dev/kind': 'Pod', 'muster.dev/cluster': 'east' },
      reason: 'kubernetes: Pod "default/web-0" is not ready',
    });
    await setReady('web-0', true);
    await becomes('web-0.web.east', 'healthy');
  });

  it('gives both addresses of a dual-stack pod in DNS, and none of one that is published while unready', async () => {
    const dns = await fleet.startService('dns', { args: ['--dns-port', '0'] });
    const resolver = new Resolver();
    resolver.setServers([JSON.parse(await dns.waitForLine('answering queries')).address]);
    await addService('db', { clusterIP: 'None', ipFamilyPolicy: 'RequireDualStack', publishNotReadyAddresses: true });
    for (const n of [1, 2]) {
      const { ip } = await addPod(`db-${n}`, { ready: false, ip: `192.0.2.${n}` });
      await setReady(`db-${n}`, n === 1, { podIPs: [{ ip }, { ip: `2001:db8::${n}` }] });
    }
    await expect
      .poll(() => fleet.health('db-2.db.east'))
      .toMatchObject({ state: 'unready', secondaryAddress: '2001:db8::2' });
    await expect
      .poll(() => Promise.all(['A', 'AAAA'].map((type) => resolver.resolve('db.service.muster', type))))
      .toEqual([['192.0.2.1'], ['2001:db8::1']]);
  });

  it('sets a check again that was removed or overruled, and puts back a workload that was deleted', async () => {
    await addWeb();
    const [client, name, takeOver] = [fleet.client(), at('web-0.web.east'), { takeOver: true }];
    const faults = [
      ['unknown', () => client.removeCheck(name, 'kubernetes', takeOver)],
      ['unknown', () => client.setCheck(name, 'kubernetes', { status: 'failing', role: 'readiness' }, takeOver)],
      ['removed', () => client.delete(kinds.Workload, name, takeOver)],
    ];
    for (const [state, cause] of faults) {
      const seen = statesOf('web-0.web.east').length;
      await cause();
      await expect
        .poll(() => statesOf('web-0.web.east').slice(seen).join())
        .toMatch(new RegExp(`^${state},.*healthy$`));
    }
  });

  it('takes traffic from an old address, even if the pod’s record cannot be updated', async () => {
    await addService('web');
    await addPod('web-moves');
    await becomes('web-moves.web.east', 'healthy');
    const tag = (value) =>
      api.patch(PODS, at('web-moves'), { metadata: { annotations: { [`${C}service-tags`]: value } } });
    await tag('x'.repeat(70_000));
    await setReady('web-moves', true, { podIP: '203.0.113.9', podIPs: [{ ip: '203.0.113.9' }] });
    await expect.poll(() => fleet.health('web-moves.web.east').reason).toContain('has moved to 203.0.113.9');
    await tag(null);
    await expect
      .poll(() => fleet.health('web-moves.web.east'))
      .toMatchObject({ state: 'healthy', address: '203.0.113.9' });
  });

  it('drains a pod while it shuts down, even once it is in no slice, and removes it when it is gone', async () => {
    await addService('web');
    await Promise.all([addPod('web-1'), addPod('web-2')]);
    await Promise.all([becomes('web-1.web.east', 'healthy'), becomes('web-2.web.east', 'healthy')]);
    await api.delete(PODS, at('web-1'));
    await expect
      .poll(() => fleet.health('web-1.web.east').reason)
      .toBe('kubernetes: Pod "default/web-1" is terminating');
    for (const name of ['web-1', 'web-2']) await api.patch(PODS, at(name), { metadata: { labels: { app: 'none' } } });
    await becomes('web-2.web.east', 'removed');
    expect(podFactsOf(await workload('web-1.web.east')).isTerminating).toBe(true);
    await endPod('web-1');
    await becomes('web-1.web.east', 'removed');
  });

  it('follows Consul’s annotations and agents in a Service of mixed pods, until it is ignored or deleted', async () => {
    await addService('mix', { annotations: {} });
    await addService('mix-headless', { app: 'mix', annotations: {}, clusterIP: 'None' });
    await addPod('mix-plain');
    // It must hold up no other.
    await addPod('mix-bad', { annotations: { ...INJECTED, [`${C}service-tags`]: 'x'.repeat(70_000) } });
    await addPod('mix-legacy', { annotations: INJECTED });
    const annotations = {
      ...INJECTED,
      [`${C}connect-service`]: 'api',
      [`${C}kubernetes-service`]: 'mix',
      [`${C}service-tags`]: 'v1',
    };
    const labels = { [`${C}connect-inject-managed-by`]: 'consul-k8s-endpoints-controller' };
    const { uid } = await addPod('mix-new', { annotations, labels });
    const names = ['mix-legacy.mix-headless.east', 'mix-legacy.mix.east', 'mix-new.mix.east'];
    for (const name of names) await becomes(name, 'healthy');
    expect(new Set(fleet.events.map((event) => event.workload).filter((name) => name.startsWith('mix-')))).toEqual(
      new Set(names),
    );
    const managed = await workload('mix-new.mix.east');
    expect(managed).toMatchObject({ metadata: { annotations }, spec: { service: 'api', tags: ['v1'] } });
    expect(podFactsOf(managed)).toMatchObject({
      uid,
      service: 'mix',
      node: 'n1',
      hostIp: '203.0.113.1',
      consul: 'managed',
    });
    expect(podFactsOf(await workload('mix-legacy.mix.east')).consul).toBe('legacy');
    await bridge.waitForLine(/default\/mix-bad.*spec\.tags/);

    await api.patch(PODS, at('mix-new'), { metadata: { annotations: { [`${C}connect-service`]: 'api2' } } });
    const statesAs = (service) =>
      fleet.eventsOf('mix-new.mix.east').findLast((event) => event.service === service)?.state;
    await expect.poll(() => ['api', 'api2'].map(statesAs)).toEqual(['removed', 'healthy']);

    // Consul's pods are told that their node has a new agent.
    for (const name of ['consul-a', 'consul-b']) {
      const { uid } = await addPod(name, { labels: { component: 'client' } });
      await expect.poll(async () => podFactsOf(await workload('mix-legacy.mix.east')).consulAgent).toBe(uid);
      await endPod(name);
    }

    await api.patch(SERVICES, at('mix-headless'), { metadata: { labels: { [`${C}service-ignore`]: 'true' } } });
    await becomes('mix-legacy.mix-headless.east', 'removed');
    expect(fleet.health('mix-legacy.mix.east').state).toBe('healthy');
    await api.delete(SERVICES, at('mix'));
    await Promise.all([becomes('mix-legacy.mix.east', 'removed'), becomes('mix-new.mix.east', 'removed')]);
  });

  it('gives a workload that someone else registered only the check, for as long as the pod lasts', async () => {
    await addService('old');
    const { ip } = await addPod('old-0', { ready: false });
    await becomes('old-0.old.east', 'unready');
    await fleet.apply(declared('old-1', 'old', 'old.example.com'));
    await fleet.apply([declared('by-address', 'old', ip), declared('other', 'db', ip)]);
    // A bridge that has acted on the later workloads has seen the first, too.
    await Promise.all([becomes('old-0.old.east', 'removed'), becomes('by-address', 'unready')]);
    await addPod('old-1', { ready: false });
    await becomes('old-1', 'unready');
    await setReady('old-0', true);
    await expect.poll(() => checkOn('by-address').status).toBe('True');

    await Promise.all([endPod('old-0'), endPod('old-1')]);
    await expect.poll(() => ['by-address', 'old-1', 'other'].flatMap((name) => checkOn(name) ?? [])).toEqual([]);
    expect(await workload('old-1')).toMatchObject({ metadata: { generation: 1 }, status: { managedBy: 'manifest' } });
    expect(statesOf('old-1.old.east')).toEqual([]);
    expect(await metricOf(bridge, 'muster_kube_writes_total')).toBe(0);
  });

  it('catches up on what happened while it was down, and leaves another cluster’s records alone', async () => {
    await addService('db');
    await Promise.all(['db-0', 'db-1', 'db-2'].map((name) => addPod(name)));
    const west = await startBridge([...ARGS, '--manage', 'pods'], { name: 'west' });
    for (const name of ['db-0', 'db-1', 'db-2'])
      for (const cluster of ['east', 'west']) await becomes(`${name}.db.${cluster}`, 'healthy');
    await addPod('db-odd', { annotations: { [`${C}connect-service-port`]: 'nope' } });
    await expect
      .poll(() => warningsAbout(api, 'db-odd'))
      .toEqual([expect.stringContaining('"nope" is no port of this pod')]);
    await Promise.all([west.stop(), bridge.stop()]);

    const [seen, untouched] = [statesOf('db-1.db.east').length, statesOf('db-2.db.east')];
    await Promise.all([endPod('db-0'), endPod('db-1')]);
    const { ip } = await addPod('db-1', { ready: false });
    await bridge.restart();
    await Promise.all([becomes('db-0.db.east', 'removed'), becomes('db-1.db.east', 'unready')]);
    const since = fleet.eventsOf('db-1.db.east').slice(seen);
    expect([since[0].state, since.at(-1).address, since.some(({ routable }) => routable)]).toEqual([
      'removed',
      ip,
      false,
    ]);
    expect(statesOf('db-2.db.east')).toEqual(untouched);
    expect(['db-0', 'db-1'].map((name) => fleet.health(`${name}.db.west`).state)).toEqual(['healthy', 'healthy']);
  });

  it('turns unknown while the bridge is gone, fails open, is not repaired, and outlasts an outage of Muster', async () => {
    const [name, client] = ['web-0.web.east', fleet.client()];
    await addWeb();
    await addPod('web-1');
    await becomes('web-1.web.east', 'healthy');
    await fleet.startService('remediation');
    const unhealthyConditions = [{ type: 'Ready', status: 'Unknown', timeout: '1s' }];
    const policy = {
      unhealthyConditions,
      maxUnhealthy: '100%',
      steps: [{ agent: { action: 'restart' }, timeout: '1m' }],
    };
    await fleet.apply(manifest('RemediationPolicy', 'all', { selector: { matchLabels: { app: 'web' } }, ...policy }));

    const aggregation = fleet.service('health-aggregation');
    await Promise.all([aggregation.stop(), bridge.stop()]);
    await lab.clock.runFor(20_000);
    await aggregation.restart();
    await lab.clock.runFor(5000);
    expect(fleet.health(name).state).toBe('healthy');

    await lab
      .later(() => fleet.health(name))
      .toMatchObject({ state: 'unknown', reason: 'the bridge of the cluster east is gone' });
    await lab.clock.runFor(5000);
    await lab
      .later(() => client.explain(at(name)))
      .toMatchObject({
        stale: [{ service: 'kube-bridge', cluster: 'east' }],
        traffic: { receives: true },
        repair: {
          policies: [
            { remediate: false, causes: expect.arrayContaining([expect.objectContaining({ reason: 'Stale' })]) },
          ],
        },
      });
    expect(await client.explain(at('web-1.web.east'))).toMatchObject({ state: 'unknown', traffic: { receives: true } });
    expect(await client.list(kinds.Remediation)).toEqual([]);

    const seen = statesOf(name).length;
    await aggregation.restart();
    await lab.clock.runFor(3000);
    expect(statesOf(name).slice(seen)).toEqual([]);
    await bridge.restart();
    await becomes(name, 'healthy');
  });

  it('neither registers nor removes in a namespace that is denied, and stops vouching for what is there', async () => {
    await api.create(CORE('namespaces'), { metadata: { name: 'lab' } });
    await addService('job', { namespace: 'lab' });
    await addPod('job-0', { namespace: 'lab' });
    await becomes('job-0.job.east', 'healthy', 'lab');
    await bridge.stop();
    await addPod('job-1', { namespace: 'lab' });
    await bridge.restart({ args: ['--cluster', 'east', ...ARGS, '--deny-namespaces', 'lab'] });
    await becomes('job-0.job.east', 'unknown', 'lab');
    expect(fleet.health('job-1.job.east', 'lab')).toBeUndefined();
  });

  it('converges after it and the API server are killed amid changes, and removes nothing that lives', async () => {
    const names = Array.from({ length: 12 }, (_, index) => `busy-${index}`);
    const states = () => names.map((name) => fleet.health(`${name}.busy.east`)?.state);
    await bridge.stop();
    bridge = await startBridge(ARGS, { user: 'observer', isProcess: true });
    await addService('busy');
    await Promise.all(names.map((name) => addPod(name, { ready: false })));
    await expect.poll(states).toEqual(names.map(() => 'unready'));
    const seen = fleet.events.length;

    await Promise.all([endPod(names[0]), ...names.slice(1, 6).map((name) => setReady(name, true))]);
    await bridge.kill();
    await bridge.restart();
    await Promise.all([endPod(names[1]), ...names.slice(6).map((name) => setReady(name, true))]);
    await kube.killApiServer();
    await expect.poll(() => isReady(bridge)).toBe(false);
    await kube.startApiServer();
    await expect.poll(states).toEqual(names.map((_, index) => (index < 2 ? 'removed' : 'healthy')));
    const removed = fleet.events.slice(seen).filter(({ state }) => state === 'removed');
    expect(removed.map((event) => event.workload).sort()).toEqual(['busy-0.busy.east', 'busy-1.busy.east']);
    await bridge.ready();
  });

  it('registers everything again in a store that was lost', async () => {
    await addWeb();
    const { uid } = fleet.health('web-0.web.east');
    await fleet.nats.restart({ wipe: true });
    await expect.poll(() => fleet.health('web-0.web.east').uid).not.toBe(uid);
    await becomes('web-0.web.east', 'healthy');
  });
}
