import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { apiCalls, kinds, SetCheck } from '@muster/contracts';
import { Bus, call } from '@muster/platform/nats';
import { Store } from '@muster/platform/store';
import { tempDir, testContext } from '@muster/testing';
import { beforeEach, expect, it, vi } from 'vitest';
import { muster } from '../support/muster.ts';
import { DEFINITIONS, installOwnDefinitions, OWN_TYPES, untilEstablished } from './crds.ts';
import { withFleetForEachTest } from './lab.ts';
import { metricOf, warningsAbout } from './services.ts';

const apiVersion = 'muster.dev/v1';
const ACCOUNT = 'system:serviceaccount:muster-system:muster-kube-bridge';

export function testResources(lab) {
  let kube, fleet, bridge;
  const named = (name) => ({ namespace: 'default', name });
  const install = async (...args) =>
    kube.kubectl(['apply', '-f', '-'], { input: (await muster(['kubernetes', ...args])).stdout });
  const endpointOf = ({ plural }) => ({ apiVersion, plural });
  const create = (kind, name, spec) =>
    kube.api.create(endpointOf(kind), { apiVersion, kind: kind.name, metadata: named(name), spec });
  const statusOf = async (kind, name) => (await kube.api.get(endpointOf(kind), named(name))).status;
  const imported = (kind, name) => async () => (await statusOf(kind, name))?.conditions[0];
  const inMuster = ({ plural }, name) => fetch(`${fleet.url}/v1/namespaces/default/${plural}/${name}`);
  const writes = () => metricOf(bridge, 'muster_kube_writes_total');
  const mayWrite = () =>
    kube.kubectl(['auth', 'can-i', 'update', 'workloads.muster.dev', '--subresource=status', '--as', ACCOUNT]).then(
      () => true,
      () => false,
    );

  withFleetForEachTest(lab);
  beforeEach(async () => {
    ({ kube, fleet } = lab);
    await installOwnDefinitions(kube);
    bridge = await lab.startBridge(['--adapters', 'resources']);
  });

  it('goes the way of an installation: the printed rights, the CRDs, the right to write, and its revocation', async () => {
    await bridge.stop();
    const definitions = OWN_TYPES.map(({ plural, group }) => ({ name: `${plural}.${group}` }));
    await Promise.all(definitions.map((name) => kube.api.delete(DEFINITIONS, name)));
    for (const name of definitions) await expect.poll(() => kube.api.get(DEFINITIONS, name)).toBeUndefined();

    await install('rbac');
    const config = JSON.parse(readFileSync(kube.kubeconfig(), 'utf8'));
    config.users[0].user.token = (
      await kube.kubectl(['create', 'token', '-n', 'muster-system', 'muster-kube-bridge'])
    ).trim();
    const kubeconfig = join(tempDir(), 'kubeconfig');
    writeFileSync(kubeconfig, JSON.stringify(config));
    bridge = await fleet.startService('kube-bridge', { args: ['--cluster', 'east', '--kubeconfig', kubeconfig] });

    expect((await install('crds')).match(/created/g)).toHaveLength(11);
    await untilEstablished(kube);
    await bridge.ready();
    expect(await mayWrite()).toBe(false);
    expect(await writes()).toBe(0);

    await install('rbac', '--manage', 'resources');
    const files = readdirSync('examples/manifests').map((file) => join('examples/manifests', file));
    const native = files.filter((file) => !/^apiVersion: (?!muster)/m.test(readFileSync(file, 'utf8')));
    await kube.kubectl(['apply', ...native.flatMap((file) => ['-f', file])]);
    await lab
      .later(() => statusOf(kinds.Workload, 'payments'))
      .toMatchObject({ state: 'healthy', observedGeneration: 1 });
    await lab.later(() => statusOf(kinds.Workload, 'db-1')).toMatchObject({ state: 'maintenance' });
    await lab.later(() => statusOf(kinds.Maintenance, 'db-1-disk')).toMatchObject({ workloads: 1 });
    await expect.poll(() => kube.kubectl(['get', 'mwl'])).toMatch(/db-1 +db +192.0.2.20 +maintenance +True/);
    await expect.poll(() => kube.kubectl(['get', 'maint'])).toMatch(/db-1-disk +True +1 +True/);
    await lab.later(() => statusOf(kinds.RemediationPolicy, 'web')).toMatchObject({ expected: 0 });
    await lab.later(() => statusOf(kinds.Webhook, 'replace-vm')).toMatchObject({ signed: true });
    await expect
      .poll(async () => (await inMuster(kinds.RemediationPolicy, 'web')).json())
      .toMatchObject({
        spec: { maxUnhealthy: '40%' },
        status: { managedBy: 'kube/east' },
      });
    await kube.kubectl(['delete', 'maint', 'db-1-disk']);
    await lab.later(() => statusOf(kinds.Workload, 'db-1')).toMatchObject({ state: 'unknown' });

    expect(await mayWrite()).toBe(true);
    const mayGetSecrets = (namespace) =>
      kube
        .kubectl([
          'auth',
          'can-i',
          'get',
          'secrets',
          '-n',
          namespace,
          '--as=system:serviceaccount:muster-system:muster-kube-bridge',
        ])
        .then(
          () => true,
          () => false,
        );
    expect(await mayGetSecrets('default')).toBe(false);
    await install('rbac', '--secret-namespaces', 'default');
    await expect.poll(() => mayGetSecrets('default')).toBe(true);
    expect(await mayGetSecrets('kube-system')).toBe(false);
    await install('rbac');
    await expect.poll(mayWrite).toBe(false);
  });

  it('imports a mesh and its roll, and a renamed mesh once the old one has gone', async () => {
    await create(kinds.Mesh, 'prod');
    await create(kinds.MemberRoll, 'default', { members: ['tenant'] });
    await create(kinds.MeshMember, 'default', { meshRef: named('prod') });
    await lab.later(imported(kinds.MemberRoll, 'default')).toMatchObject({ status: 'True' });
    await expect.poll(() => kube.kubectl(['get', 'mmember'])).toMatch(/default +prod +True +True/);

    await create(kinds.Mesh, 'live');
    await lab.later(imported(kinds.Mesh, 'live')).toMatchObject({ reason: 'Conflict' });
    await kube.api.delete(endpointOf(kinds.Mesh), named('prod'));
    await lab.later(imported(kinds.Mesh, 'live')).toMatchObject({ status: 'True' });
  });

  it('keeps a deleted mesh until its last member has left', async () => {
    const meshOfShop = async () => (await (await fetch(`${fleet.url}/v1/namespaces/shop`)).json()).status?.mesh;
    await create(kinds.Mesh, 'prod');
    await lab.later(imported(kinds.Mesh, 'prod')).toMatchObject({ status: 'True' });
    await fleet.apply({
      ...{ apiVersion, kind: 'MeshMember', metadata: { namespace: 'shop', name: 'default' } },
      spec: { meshRef: named('prod') },
    });
    await expect.poll(meshOfShop).toBe('default/prod');
    await kube.api.delete(endpointOf(kinds.Mesh), named('prod'));
    expect(await bridge.waitForLine('stays while it is in use')).toContain('shop');
    expect(await meshOfShop()).toBe('default/prod');

    await fleet.client().delete(kinds.MeshMember, { namespace: 'shop', name: 'default' });
    await lab.later(async () => (await inMuster(kinds.Mesh, 'prod')).status).toBe(404);
  });

  it('keeps a deleted group until its last workload has left', async () => {
    await create(kinds.WorkloadGroup, 'web', { template: { service: 'web' } });
    await lab.later(imported(kinds.WorkloadGroup, 'web')).toMatchObject({ status: 'True' });
    const agent = await fleet.startAgent({ name: 'vm', workloads: [{ group: 'web', name: 'web-1' }] });
    await lab.later(() => statusOf(kinds.WorkloadGroup, 'web')).toMatchObject({ workloads: 1 });
    await kube.api.delete(endpointOf(kinds.WorkloadGroup), named('web'));
    await bridge.waitForLine('stays while it is in use');
    expect(fleet.health('web-1').state).toBe('healthy');

    agent.reload({ name: 'vm', workloads: [{ name: 'other' }] });
    await expect.poll(async () => (await inMuster(kinds.WorkloadGroup, 'web')).status).toBe(404);
  });

  it('keeps a maintenance that ended long ago for as long as its object lasts', async () => {
    await create(kinds.Maintenance, 'past', { service: 'db', until: '2020-01-01T00:00:00Z' });
    await lab
      .later(() => statusOf(kinds.Maintenance, 'past'))
      .toMatchObject({ conditions: [{ status: 'True' }, { reason: 'Ended' }] });
    await kube.api.delete(endpointOf(kinds.Maintenance), named('past'));
    await expect.poll(async () => (await inMuster(kinds.Maintenance, 'past')).status).toBe(404);
  });

  it.each([
    {
      kind: kinds.Workload,
      name: 'typo',
      spec: { checks: [{ name: 'up', tcpSocket: { port: 1, hots: 'a' } }] },
      want: /did you mean host/,
    },
    {
      kind: kinds.Maintenance,
      name: 'blank',
      spec: { selector: { matchLabels: null } },
      want: /only fields with no value/,
    },
  ])('refuses what Kubernetes would have pruned: $name', async ({ kind, name, spec, want }) => {
    await create(kind, name, spec);
    await lab
      .later(imported(kind, name))
      .toMatchObject({ status: 'False', reason: 'Invalid', message: expect.stringMatching(want) });
    expect((await inMuster(kind, name)).status).toBe(404);
    await expect.poll(() => warningsAbout(kube.api, name)).toContainEqual(expect.stringMatching(want));
  });

  it('keeps the last good version, and waits for a name that another owner holds', async () => {
    await create(kinds.Workload, 'payments', {});
    await lab.later(() => statusOf(kinds.Workload, 'payments')).toMatchObject({ state: 'healthy' });
    await kube.api.patch(endpointOf(kinds.Workload), named('payments'), { spec: { adress: 'x' } });
    await lab.later(imported(kinds.Workload, 'payments')).toMatchObject({ status: 'False' });
    expect(await statusOf(kinds.Workload, 'payments')).toMatchObject({ state: 'healthy', observedGeneration: 2 });

    await fleet.apply({ apiVersion, kind: 'Workload', metadata: named('taken'), spec: {} });
    await create(kinds.Workload, 'taken', {});
    await lab.later(imported(kinds.Workload, 'taken')).toMatchObject({ reason: 'Conflict' });
    await fleet.client().delete(kinds.Workload, named('taken'));
    await lab.later(imported(kinds.Workload, 'taken')).toMatchObject({ status: 'True' });
  });

  it('merges a burst of changes into few writes', async () => {
    await create(kinds.Workload, 'busy', {});
    await lab.later(() => statusOf(kinds.Workload, 'busy')).toMatchObject({ state: 'healthy' });
    const [bus, before] = [await connect(), await writes()];
    for (let i = 0; i <= 40; i++) {
      const result = { name: 'app', status: i % 2 ? 'passing' : 'failing', message: `${i}` };
      await call(
        bus,
        apiCalls.setCheck,
        SetCheck.create({
          namespace: 'default',
          workload: 'busy',
          result,
          added: { manager: 'test', role: 'readiness' },
        }),
      );
    }
    await lab.later(() => statusOf(kinds.Workload, 'busy')).toMatchObject({ state: 'unready', reason: 'app: 40' });
    expect((await writes()) - before).toBeLessThan(30);
  });

  it("takes a Webhook's key from a Secret", async () => {
    await create(kinds.Webhook, 'hook', { url: 'http://127.0.0.1:1/', secretRef: { name: 'keys' } });
    await lab
      .later(imported(kinds.Webhook, 'hook'))
      .toMatchObject({ message: expect.stringContaining('there is no Secret default/keys') });
    await kube.kubectl(['create', 'secret', 'generic', 'keys', '--from-literal=secret=sesame\n']);
    await lab.later(() => statusOf(kinds.Webhook, 'hook')).toMatchObject({ signed: true });
    const store = new Store(await connect());
    const webhooks = store.table(kinds.Webhook);
    store.start();
    await expect.poll(() => webhooks.get(kinds.Webhook.key('default', 'hook'))?.spec.secret).toBe('sesame');
    expect(await kube.kubectl(['get', 'mhook,events', '-o', 'yaml'])).not.toContain('sesame');
  });

  it("keeps a Webhook to its own namespace's events", async () => {
    const url = 'http://127.0.0.1:1/';
    await create(kinds.Webhook, 'nosy', { url, events: { namespaces: ['*'] } });
    await create(kinds.Webhook, 'modest', { url, events: { namespaces: ['default'], states: ['dead'] } });
    await lab
      .later(imported(kinds.Webhook, 'nosy'))
      .toMatchObject({ status: 'False', message: expect.stringContaining('may name only its own namespace') });
    await lab.later(imported(kinds.Webhook, 'modest')).toMatchObject({ status: 'True' });
  });

  async function connect() {
    const bus = Bus.forService(testContext(), { natsUrl: fleet.nats.url });
    await vi.waitUntil(() => bus.connected, { timeout: 30_000 });
    return bus;
  }
}
