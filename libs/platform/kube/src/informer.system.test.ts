import { startProxy, testContext } from '@muster/testing';
import { isInstalled, startCluster } from '@muster/testing/lab';
import { beforeAll, describe, it, vi } from 'vitest';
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
const custom = (kind, plural) => ({ group: 'example.com', versions: ['v2', 'v1'], kind, plural, isCustom: true });

describe.runIf(isInstalled('kubernetes')).concurrent('an informer, against kube-apiserver', () => {
  let cluster, admin;
  const connect = (user, server) => new KubeApi(testContext(), loadKubeConfig(cluster.kubeconfig(user, server)));
  const add = (set, name) => admin.create(MAPS, { metadata: { namespace: 'default', name, labels: { set } } });
  const remove = (name) => admin.delete(MAPS, { namespace: 'default', name });
  const keysOf = (informer) => () => informer.synced && [...informer.keys()].sort();
  const inform = (api, type) => new Informers(api, api.context.scope).of(type);
  const define = (kind, plural) => {
    const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }];
    const spec = { group: 'example.com', scope: 'Cluster', names: { kind, plural }, versions };
    return admin.create(DEFINITIONS, { metadata: { name: `${plural}.example.com` }, spec });
  };

  beforeAll(async () => {
    cluster = await startCluster(testContext().scope);
    admin = connect();
  });

  it('lists in pages, then follows', async ({ expect }) => {
    await Promise.all(Array.from({ length: 270 }, (_, i) => add('many', `m${i}`)));
    const informer = inform(connect(), mapsOf('many'));
    await expect.poll(keysOf(informer)).toHaveLength(270);
    expect(informer.get('default/m1')).toMatchObject({ kind: 'ConfigMap', metadata: { managedFields: undefined } });
    await remove('m1');
    await expect.poll(keysOf(informer)).toHaveLength(269);
  });

  it('says why it may not list', async ({ expect }) => {
    const informer = inform(connect('alice'), mapsOf('many'));
    await expect.poll(() => informer.problem).toContain('User "alice" cannot list resource "configmaps"');
  });

  it('picks up a definition that comes later, in a version that is served, and sees it go', async ({ expect }) => {
    const informer = inform(connect(), custom('Toy', 'toys'));
    await expect.poll(keysOf(informer)).toEqual([]);
    const { metadata } = await define('Toy', 'toys');
    await expect.poll(() => informer.served).toBe(true);
    await admin.create(informer, { apiVersion: 'example.com/v1', kind: 'Toy', metadata: { name: 'ball' } });
    await expect.poll(keysOf(informer)).toEqual(['ball']);
    await admin.delete(DEFINITIONS, { name: metadata.name });
    await expect.poll(() => [informer.synced, informer.served, [...informer.keys()]]).toEqual([true, false, []]);
  });

  it('keeps what it knew while the connection is silent, and then catches up', async ({ expect }) => {
    await add('cut', 'old');
    const proxy = await startProxy(cluster);
    const probed = inform(connect('admin', proxy.url), mapsOf('cut'));
    const unprobed = new Informer(connect('admin', proxy.url), mapsOf('cut'), 1);
    void unprobed.run(unprobed.api.context.scope);
    for (const informer of [probed, unprobed]) await expect.poll(keysOf(informer)).toEqual(['default/old']);
    proxy.cut();
    await Promise.all([remove('old'), add('cut', 'new')]);
    await expect.poll(() => [probed.synced, unprobed.synced]).toEqual([false, false]);
    expect([...probed.keys()]).toEqual(['default/old']);
    proxy.heal();
    for (const informer of [probed, unprobed]) await expect.poll(keysOf(informer)).toEqual(['default/new']);
  });

  it('lists again when the server answers its watch with 410 Gone', async ({ expect }) => {
    // The server remembers no change from before it began to serve a type.
    await define('Game', 'games');
    const games = { apiVersion: 'example.com/v1', plural: 'games' };
    const addGame = (name) => admin.create(games, { apiVersion: games.apiVersion, kind: 'Game', metadata: { name } });
    await vi.waitFor(() => addGame('before'), { timeout: 30_000 });
    const api = connect();
    const open = api.open.bind(api);
    let watches = 0;
    api.open = (method, path, parts) =>
      open(
        method,
        path,
        parts.query?.watch && watches++ === 0 ? { ...parts, query: { ...parts.query, resourceVersion: '1' } } : parts,
      );
    const informer = new Informer(api, custom('Game', 'games'));
    const problems = [];
    informer.syncChanges.on(api.context.scope, () => problems.push(informer.problem));
    void informer.run(api.context.scope);
    await expect
      .poll(() => problems)
      .toEqual([undefined, expect.stringContaining('too old resource version'), undefined]);
    await addGame('later');
    await expect.poll(keysOf(informer)).toEqual(['before', 'later']);
  });
});
