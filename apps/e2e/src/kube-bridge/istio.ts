import { kinds } from '@muster/contracts';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { APPLY, typeOf, upstreamFiles } from './crds.ts';
import { startLink } from './lab.ts';
import { isReady, metricOf, warningsAbout } from './services.ts';

export const ENTRIES = typeOf('networking.istio.io', ['v1'], 'WorkloadEntry', 'workloadentries');
export const GROUPS = typeOf('networking.istio.io', ['v1'], 'WorkloadGroup');
const { apiVersion } = ENTRIES;
const AUTO_GROUP = 'istio.io/autoRegistrationGroup';
const CONTROLLER = 'istio.io/workloadController';
const CONNECTED_AT = 'istio.io/connectedAt';
const DISCONNECTED_AT = 'istio.io/disconnectedAt';
const HEALTH_CHECKS = 'proxy.istio.io/health-checks-enabled';
const SESSION = 'muster.dev/session';
const MANAGE = { 'muster.dev/manage': 'true' };
const CHECKED = { [HEALTH_CHECKS]: 'true' };
const OTHER = { type: 'Other', status: 'True' };
const TTL_CHECK = [{ name: 'app', ttl: '1h' }];

export function testIstio(lab) {
  let kube, fleet, startBridge, bridge;
  const named = (name) => ({ namespace: 'default', name });
  const entry = (name) => kube.api.get(ENTRIES, named(name));
  const annotations = async (name) => (await entry(name))?.metadata.annotations ?? {};
  const conditions = async (name) => (await entry(name))?.status?.conditions;
  const state = (name) => () => fleet.health(name)?.state;
  const metric = (name) => metricOf(bridge, `muster_${name}`);
  const resource = async (plural, name) => (await fetch(`${fleet.url}/v1/namespaces/default/${plural}/${name}`)).json();
  const addEntry = (name, annotations, spec = { address: '192.0.2.10' }) =>
    kube.api.create(ENTRIES, { apiVersion, kind: 'WorkloadEntry', metadata: { ...named(name), annotations }, spec });
  const addGroup = (name, annotations, spec = { template: {} }) =>
    kube.api.create(GROUPS, { apiVersion, kind: 'WorkloadGroup', metadata: { ...named(name), annotations }, spec });
  const setConditions = (name, conditions) =>
    kube.api.patch(ENTRIES, named(name), { status: { conditions } }, 'status');
  const setCheck = async (name, status) => {
    await expect.poll(() => fleet.health(name)?.conditions[0]).toMatchObject({ type: 'Connected', status: 'True' });
    await fleet.client().setCheck(named(name), 'app', { status });
  };

  const startKillableAgent = (config) => fleet.startAgent(config, { isProcess: true });
  async function killForGood(agent) {
    await agent.kill();
    await lab.clock.runFor(30_000);
  }

  beforeEach(() => void ({ kube, fleet, startBridge } = lab));

  describe('in observe mode', () => {
    beforeEach(async () => {
      bridge = await startBridge(['--adapters', 'istio'], { user: 'observer' });
    });
    afterEach(async () => expect(await metric('kube_writes_total')).toBe(0));

    it.runIf(process.env.MUSTER_UPSTREAM_DIR)("imports Istio's own manifests, and removes them", async () => {
      const files = upstreamFiles('manifests', 'istio').filter((file) => /\/workload[^/]*$/.test(file));
      const sources = files.flatMap((file) => ['-f', file]);
      await kube.kubectl([...APPLY, ...sources]);
      for (const name of [
        'valid-workload-entry',
        'full',
        'missing-address-network-set',
        'uds-abstract',
        'uds-path',
        'fqdn',
      ])
        await expect.poll(state(name)).toBe('healthy');
      expect(fleet.health('full')).toMatchObject({
        service: 'app',
        cluster: 'east',
        locality: 'foo/bar/baz',
        weight: 2,
      });
      for (const name of ['reviews', 'full', 'tcp-probe'])
        await expect.poll(() => resource('workloadgroups', name)).toMatchObject({ status: { managedBy: 'kube/east' } });
      await kube.kubectl(['delete', '--ignore-not-found', '--wait=false', ...sources]);
      await expect.poll(state('full')).toBe('removed');
    });

    it("follows istiod's verdict only where that has a say in Istio", async () => {
      await Promise.all([addEntry('checked', CHECKED), addEntry('advised', { [HEALTH_CHECKS]: 'false' })]);
      await expect.poll(state('checked')).toBe('unknown');
      for (const name of ['advised', 'checked'])
        await setConditions(name, [{ type: 'Healthy', status: 'False', message: 'refused' }]);
      await expect.poll(() => fleet.health('checked')).toMatchObject({ state: 'unready', reason: 'istio: refused' });
      await setConditions('checked', [{ type: 'Healthy', status: 'True' }]);
      await expect.poll(state('checked')).toBe('healthy');
      await setConditions('checked', []);
      await expect.poll(state('checked')).toBe('unknown');
      expect(fleet.eventsOf('advised').map(({ state }) => state)).toEqual(['healthy']);
    });

    it("reports where its own agent's verdict differs", async () => {
      await addEntry('both', { ...CHECKED, [CONTROLLER]: 'istiod-1' });
      await setConditions('both', [{ type: 'Healthy', status: 'True' }]);
      await expect.poll(state('both')).toBe('healthy');
      const agent = await startKillableAgent({ name: 'both', workloads: [{ workload: 'both', checks: TTL_CHECK }] });
      await setCheck('both', 'failing');
      await expect.poll(() => metric('kube_disagreements')).toBe(1);
      await expect.poll(() => JSON.stringify(bridge.logs())).toMatch(/finds it unhealthy.*Healthy condition is True/);
      await setConditions('both', [{ type: 'Healthy', status: 'False' }]);
      await expect.poll(() => metric('kube_disagreements')).toBe(0);
      await setCheck('both', 'passing');
      await expect.poll(state('both')).toBe('healthy');

      await agent.kill();
      await fleet.client().delete(kinds.Workload, named('both'), { takeOver: true });
      await expect.poll(() => fleet.health('both')?.reason).toBe('istio: Istio finds it unhealthy');
    });

    it("imports istiod's automatic entry until an agent registers under its name", async () => {
      const name = 'old-192.0.2.11';
      await addGroup('old');
      await addEntry(name, { [AUTO_GROUP]: 'old', [CONTROLLER]: 'istiod-1' }, { address: '192.0.2.11' });
      await expect.poll(state(name)).toBe('healthy');
      await fleet.startAgent({ name: 'old', workloads: [{ group: 'old', address: '192.0.2.11' }] });
      await expect.poll(() => resource('workloads', name)).toMatchObject({ status: { managedBy: 'agent/old' } });
    });

    it('counts a malformed object, and goes on with the others', async () => {
      await addEntry('bad', {}, { address: 'not an address' });
      await addEntry('good');
      await expect.poll(state('good')).toBe('healthy');
      await expect.poll(async () => (await fetch(`${bridge.url}/metrics`)).text()).toMatch(/reason="Invalid"} 1/);
      expect(fleet.health('bad')).toBeUndefined();
    });
  });

  describe('when managing', () => {
    let link;
    beforeEach(async () => {
      link = await startLink(kube);
      bridge = await startBridge(['--adapters', 'istio'], { server: link.url });
    });

    it('writes the health and connection of a manual entry, and cleans up only Healthy', async () => {
      const created = await addEntry('manual', { ...MANAGE, ...CHECKED, [CONNECTED_AT]: 'unreadable' });
      const untouched = [await addEntry('plain', MANAGE), await addEntry('unmanaged', CHECKED)];
      await setConditions('manual', [OTHER]);
      const workloads = ['manual', 'plain', 'unmanaged', 'absent'].map((workload) => ({ workload, checks: TTL_CHECK }));
      await expect.poll(state('unmanaged')).toBe('unknown');
      const agent = await startKillableAgent({ name: 'manual', workloads });
      await setCheck('manual', 'passing');
      await expect.poll(() => conditions('manual')).toMatchObject([OTHER, { type: 'Healthy', status: 'True' }]);
      const connected = await annotations('manual');
      expect(connected[CONTROLLER]).toBe('muster');
      expect(connected).not.toHaveProperty([CONNECTED_AT]);

      await expect.poll(state('manual')).toBe('healthy');
      const { revision } = fleet.health('manual');
      const { resourceVersion } = (await resource('workloads', 'manual')).metadata;
      await setConditions('manual', [OTHER]);
      await expect.poll(() => conditions('manual')).toHaveLength(2);
      await setCheck('manual', 'failing');
      await expect
        .poll(() => conditions('manual'))
        .toMatchObject([OTHER, { status: 'False', message: expect.stringContaining('app') }]);
      await expect.poll(() => fleet.health('manual')).toMatchObject({ state: 'unready', revision: revision + 1 });
      expect((await resource('workloads', 'manual')).metadata).toMatchObject({ resourceVersion, generation: 1 });
      expect((await resource('workloads', 'manual')).metadata.annotations).toEqual({ ...MANAGE, ...CHECKED });

      await killForGood(agent);
      await lab.later(() => conditions('manual')).toEqual([OTHER]);
      expect(await annotations('manual')).toMatchObject({
        [CONTROLLER]: 'muster',
        [DISCONNECTED_AT]: expect.any(String),
      });
      expect(await annotations('manual')).not.toHaveProperty([CONNECTED_AT]);
      expect((await entry('manual')).spec).toEqual(created.spec);
      expect(await Promise.all(['plain', 'unmanaged', 'absent'].map(entry))).toEqual([...untouched, undefined]);

      await agent.restart();
      await expect.poll(() => annotations('manual')).not.toHaveProperty([DISCONNECTED_AT]);
    });

    it('keeps an automatic entry in step with its agent and its group', async () => {
      const name = 'web-192.0.2.12-dc1';
      const metadata = { labels: { app: 'web' }, annotations: { team: 'shop' } };
      const spec = { metadata, template: { ports: { http: 80 }, serviceAccount: 'web' } };
      const group = await addGroup('web', MANAGE, spec);
      // Long at first, so that no restart of the agent is slow enough to have its entry cleaned up.
      const config = (labels, cleanupAfter = '1h') => ({
        name: 'web',
        network: 'dc1',
        locality: 'eu/a',
        workloads: [{ group: 'web', address: '192.0.2.12', labels, cleanupAfter, checks: TTL_CHECK }],
      });
      const agent = await startKillableAgent(config({ old: 'yes' }));
      await setCheck(name, 'passing');
      await expect.poll(() => conditions(name)).toMatchObject([{ type: 'Healthy', status: 'True' }]);
      const labels = { app: 'web', old: 'yes' };
      const made = await entry(name);
      expect(made.spec).toEqual({ ...spec.template, address: '192.0.2.12', labels, network: 'dc1', locality: 'eu/a' });
      expect(made.metadata).toMatchObject({
        labels,
        annotations: { ...CHECKED, team: 'shop', [AUTO_GROUP]: 'web', [CONTROLLER]: 'muster' },
        ownerReferences: [
          { apiVersion, kind: 'WorkloadGroup', name: 'web', uid: group.metadata.uid, controller: true },
        ],
      });

      await kube.api.delete(ENTRIES, named(name));
      await expect.poll(() => conditions(name)).toMatchObject([{ status: 'True' }]);
      const { uid } = (await entry(name)).metadata;
      agent.reload(config({ new: 'yes' }));
      await expect.poll(async () => (await entry(name)).spec.labels).toEqual({ app: 'web', new: 'yes' });
      await kube.api.patch(GROUPS, named('web'), { spec: { template: { ports: { http: 81 } } } });
      await expect.poll(async () => (await entry(name)).spec.ports).toEqual({ http: 81 });
      const before = (await annotations(name))[SESSION];
      await agent.restart();
      await expect.poll(async () => (await annotations(name))[SESSION]).not.toBe(before);
      expect((await entry(name)).metadata.uid).toBe(uid);

      await kube.api.delete(GROUPS, named('web'));
      await expect.poll(state(name)).toBe('removed');
      const again = await addGroup('web', MANAGE, spec);
      await expect
        .poll(async () => (await entry(name))?.metadata.ownerReferences)
        .toMatchObject([{ uid: again.metadata.uid }]);
      expect(fleet.eventsOf(name).filter(({ cluster }) => cluster !== '')).toEqual([]);
      agent.reload(config({ last: 'yes' }, '1s'));
      await expect.poll(async () => (await entry(name)).spec.labels).toHaveProperty('last');
      await killForGood(agent);
      await lab.later(() => entry(name)).toBeUndefined();
    });

    it("takes over istiod's automatic entry, and deletes each entry of an address that left while it was down", async () => {
      const names = ['a-192.0.2.13', 'b-192.0.2.13'];
      await Promise.all([addGroup('a', MANAGE), addGroup('b', MANAGE)]);
      const { metadata } = await addEntry(
        names[0],
        { [AUTO_GROUP]: 'a', [CONTROLLER]: 'istiod-1' },
        { address: '192.0.2.13' },
      );
      await expect.poll(state(names[0])).toBe('healthy');
      const agent = await fleet.startAgent({
        name: 'ab',
        workloads: ['a', 'b'].map((group) => ({ group, address: '192.0.2.13' })),
      });
      for (const name of names) await expect.poll(() => annotations(name)).toMatchObject({ [CONTROLLER]: 'muster' });
      expect((await entry(names[0])).metadata.uid).toBe(metadata.uid);

      await bridge.stop();
      await fleet.muster(['agent', 'leave', '--config', agent.configFile, '--data-dir', agent.dataDir]);
      for (const name of names) await expect.poll(state(name)).toBe('removed');
      await bridge.restart();
      await expect.poll(() => Promise.all(names.map(entry))).toEqual([undefined, undefined]);
    });

    it('takes a group from istiod once it has a check, leaves nothing to sweep, and gives it back', async () => {
      const name = 'till-192.0.2.16';
      const refused = [{ type: 'Healthy', status: 'False', message: 'refused' }];
      const annotate = (type, name, annotations) => kube.api.patch(type, named(name), { metadata: { annotations } });
      const istiod = { [CONTROLLER]: 'istiod-1', [CONNECTED_AT]: '2026-01-05T10:00:00Z' };
      const config = (checks) => ({ name: 'till', workloads: [{ group: 'till', address: '192.0.2.16', checks }] });
      await addGroup('till', {}, { metadata: { annotations: CHECKED }, template: {} });
      await addEntry(name, { [AUTO_GROUP]: 'till', ...CHECKED, ...istiod }, { address: '192.0.2.16' });
      await setConditions(name, refused);
      const agent = await fleet.startAgent(config([]));
      await annotate(GROUPS, 'till', MANAGE);
      await expect.poll(() => warningsAbout(kube.api, 'till')).toEqual([expect.stringContaining('has no check')]);
      expect(await entry(name)).toMatchObject({ metadata: { annotations: istiod }, status: { conditions: refused } });

      agent.reload(config(TTL_CHECK));
      await expect.poll(() => fleet.health(name).conditions.map(({ type }) => type)).toContain('check/app');
      await setCheck(name, 'passing');
      await expect.poll(() => conditions(name)).toMatchObject([{ status: 'True' }]);
      // Istio's agent reconnects.
      await annotate(ENTRIES, name, istiod);
      await expect.poll(() => annotations(name)).toMatchObject({ [CONTROLLER]: 'muster' });
      expect(Object.keys(await annotations(name)).filter((key) => /connectedAt$/.test(key))).toEqual([]);

      await annotate(GROUPS, 'till', { 'muster.dev/manage': null });
      await expect
        .poll(async () => (await resource('workloadgroups', 'till')).metadata.annotations ?? {})
        .not.toMatchObject(MANAGE);
      await annotate(ENTRIES, name, istiod);
      await setConditions(name, refused);
      await expect.poll(() => metric('kube_disagreements')).toBe(1);
      expect(await entry(name)).toMatchObject({ metadata: { annotations: istiod }, status: { conditions: refused } });

      const returned = await entry(name);
      await agent.stop();
      await lab.later(async () => (await resource('workloads', name)).status?.managedBy).toBe('kube/east');
      await expect.poll(state(name)).toBe('unready');
      expect(await entry(name)).toEqual(returned);
    });

    it('cleans up nothing on the way back, and lets the admin remove what istiod has not taken again', async () => {
      const stray = 'back-192.0.2.17';
      const release = (type, name) =>
        kube.api.patch(type, named(name), { metadata: { annotations: { 'muster.dev/manage': null } } });
      await Promise.all([addGroup('back', MANAGE), addEntry('hand-made', { ...MANAGE, ...CHECKED })]);
      const workloads = [
        { group: 'back', address: '192.0.2.17', checks: TTL_CHECK },
        { workload: 'hand-made', checks: TTL_CHECK },
      ];
      const agent = await fleet.startAgent({ name: 'back', workloads });
      for (const name of [stray, 'hand-made']) {
        await setCheck(name, 'passing');
        await expect.poll(() => conditions(name)).toMatchObject([{ status: 'True', reason: 'Muster' }]);
      }

      await Promise.all([release(GROUPS, 'back'), release(ENTRIES, 'hand-made')]);
      await lab.rest(bridge);
      // Istio's agent reaches istiod for the manual entry alone.
      await kube.api.patch(ENTRIES, named('hand-made'), { metadata: { annotations: { [CONTROLLER]: 'istiod-1' } } });
      await setConditions('hand-made', [{ type: 'Healthy', status: 'False', message: 'refused' }]);
      const [left, returned] = await Promise.all([stray, 'hand-made'].map(entry));
      await agent.stop();
      await lab.later(state(stray)).toBe('removed');
      await lab.rest(bridge);
      expect([state(stray)(), state('hand-made')()]).toEqual(['removed', 'unknown']);
      expect(await entry(stray)).toEqual(left);
      expect(left.metadata.annotations).toMatchObject({ [CONTROLLER]: 'muster' });

      await kube.api.delete(ENTRIES, named(stray));
      expect(await fleet.muster(['delete', 'workload', 'hand-made', '--take-over'])).toMatchObject({ code: 0 });
      await expect.poll(() => fleet.health('hand-made')).toMatchObject({ state: 'unready', reason: 'istio: refused' });
      await lab.rest(bridge);
      expect(await Promise.all([stray, 'hand-made'].map(entry))).toEqual([undefined, returned]);
      await setConditions('hand-made', [{ type: 'Healthy', status: 'True' }]);
      await expect.poll(state('hand-made')).toBe('healthy');
    });

    it('writes a verdict that came while the API server was away', async () => {
      await addEntry('good');
      await expect.poll(state('good')).toBe('healthy');
      await addEntry('outage', { ...MANAGE, ...CHECKED });
      await fleet.startAgent({ name: 'outage', workloads: [{ workload: 'outage', checks: TTL_CHECK }] });
      await setCheck('outage', 'passing');
      await expect.poll(() => conditions('outage')).toMatchObject([{ status: 'True' }]);
      link.fail();
      await setCheck('outage', 'failing');
      await expect.poll(() => isReady(bridge)).toBe(false);
      link.heal();
      await expect.poll(() => conditions('outage')).toMatchObject([{ status: 'False' }]);
      expect(fleet.eventsOf('good').map(({ state }) => state)).toEqual(['healthy']);
    });

    it('gives agents time to return to an empty store', async () => {
      const names = ['kept-192.0.2.14', 'kept-192.0.2.15'];
      await addGroup('kept', MANAGE);
      const [, gone] = await Promise.all(
        [14, 15].map((n) =>
          fleet.startAgent(
            { name: `vm-${n}`, workloads: [{ group: 'kept', address: `192.0.2.${n}` }] },
            { isProcess: n === 15 },
          ),
        ),
      );
      for (const name of names) await expect.poll(() => entry(name)).toBeDefined();
      const before = await Promise.all(names.map(entry));
      await fleet.nats.stop();
      await gone.kill();
      await fleet.nats.restart({ wipe: true });
      await expect.poll(() => annotations(names[0])).not.toEqual(before[0].metadata.annotations);
      expect(await entry(names[1])).toEqual(before[1]);

      await bridge.restart({
        args: ['--cluster', 'east', '--manage', 'istio', '--adapters', 'istio', '--hold-instances', '200ms'],
      });
      await expect.poll(() => entry(names[1])).toBeUndefined();
      expect((await entry(names[0])).metadata.uid).toBe(before[0].metadata.uid);
    });
  });
}
