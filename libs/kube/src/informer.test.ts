import { isInstalled, startCluster } from '@muster/lab';
import { startProxy, testContext } from '@muster/testing';
import { beforeAll, describe, expect, it } from 'vitest';
import { Informer, Informers, KubeApi, loadKubeConfig } from './index.ts';

const MAPS = { apiVersion: 'v1', plural: 'configmaps' };
const DEFINITIONS = { apiVersion: 'apiextensions.k8s.io/v1', plural: 'customresourcedefinitions' };
const mapsOf = (set) => ({
  group: '',
  versions: ['v1'],
  kind: 'ConfigMap',
  plural: 'configmaps',
  labelSelector: `set=${set}`,
});

describe.runIf(isInstalled('kubernetes'))('an informer, against kube-apiserver', () => {
  let cluster, admin;
  const connect = (user, server) => new KubeApi(testContext(), loadKubeConfig(cluster.kubeconfig(user, server)));
  const add = (set, name) => admin.create(MAPS, { metadata: { namespace: 'default', name, labels: { set } } });
  const remove = (name) => admin.delete(MAPS, { namespace: 'default', name });
  const keysOf = (informer) => expect.poll(() => informer.synced && [...informer.keys()].sort());
  const inform = (api, type) => new Informers(api, api.context.lifetime).of(type);

  beforeAll(async () => {
    cluster = await startCluster(testContext().lifetime);
    admin = connect();
  });

  it('lists in pages, then follows', async () => {
    await Promise.all(Array.from({ length: 520 }, (_, i) => add('many', `m${i}`)));
    const informer = inform(connect(), mapsOf('many'));
    await keysOf(informer).toHaveLength(520);
    expect(informer.get('default/m1')).toMatchObject({ kind: 'ConfigMap', metadata: { managedFields: undefined } });
    await remove('m1');
    await keysOf(informer).toHaveLength(519);
  });

  it('says why it may not list', async () => {
    const informer = inform(connect('alice'), mapsOf('many'));
    await expect.poll(() => informer.problem).toContain('User "alice" cannot list resource "configmaps"');
  });

  it('picks up a definition that comes later, in a version that is served, and sees it go', async () => {
    const informer = inform(connect(), {
      group: 'example.com',
      versions: ['v2', 'v1'],
      kind: 'Toy',
      plural: 'toys',
      isCustom: true,
    });
    await keysOf(informer).toEqual([]);
    const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }];
    const metadata = { name: 'toys.example.com' };
    await admin.create(DEFINITIONS, {
      metadata,
      spec: { group: 'example.com', scope: 'Cluster', names: { kind: 'Toy', plural: 'toys' }, versions },
    });
    await expect.poll(() => informer.served).toBe(true);
    await admin.create(informer, { apiVersion: 'example.com/v1', kind: 'Toy', metadata: { name: 'ball' } });
    await keysOf(informer).toEqual(['ball']);
    await admin.delete(DEFINITIONS, metadata);
    await expect.poll(() => [informer.synced, informer.served, [...informer.keys()]]).toEqual([true, false, []]);
  });

  it('keeps what it knew while the connection is silent, and then catches up', async () => {
    await add('cut', 'old');
    const proxy = await startProxy(cluster);
    const probed = inform(connect('admin', proxy.url), mapsOf('cut'));
    const unprobed = new Informer(connect('admin', proxy.url), mapsOf('cut'), 1);
    void unprobed.run(unprobed.api.context.lifetime);
    for (const informer of [probed, unprobed]) await keysOf(informer).toEqual(['default/old']);
    proxy.cut();
    await Promise.all([remove('old'), add('cut', 'new')]);
    await expect.poll(() => [probed.synced, unprobed.synced]).toEqual([false, false]);
    expect([...probed.keys()]).toEqual(['default/old']);
    proxy.heal();
    for (const informer of [probed, unprobed]) await keysOf(informer).toEqual(['default/new']);
  });

  it('lists again when the server answers its watch with 410 Gone', async () => {
    await add('gone', 'before');
    // A server that has just started remembers no earlier change.
    await cluster.killApiServer();
    await cluster.startApiServer();
    const api = connect();
    const open = api.open.bind(api);
    let watches = 0;
    api.open = (method, path, parts) =>
      open(
        method,
        path,
        parts.query?.watch && watches++ === 0 ? { ...parts, query: { ...parts.query, resourceVersion: '1' } } : parts,
      );
    const informer = new Informer(api, mapsOf('gone'));
    const problems = [];
    informer.syncChanges.on(api.context.lifetime, () => problems.push(informer.problem));
    void informer.run(api.context.lifetime);
    await expect
      .poll(() => problems)
      .toEqual([undefined, expect.stringContaining('too old resource version'), undefined]);
    await add('gone', 'later');
    await keysOf(informer).toEqual(['default/before', 'default/later']);
  });
});
