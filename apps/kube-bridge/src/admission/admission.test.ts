import { readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { KubeApi, loadKubeConfig } from '@muster/kube';
import { freePorts } from '@muster/lab';
import { tempDir, testContext } from '@muster/testing';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { certify } from '../test/certificates.ts';
import { installDefinitions, upstreamFiles } from '../test/crds.ts';
import { describeWithKubernetes } from '../test/lab.ts';
import {
  binding,
  CREATED_BY,
  FINALIZER,
  member,
  MEMBER_OF,
  metricOf,
  namespace,
  plane,
  rest,
  roll,
  startMeshLab,
} from '../test/meshes.ts';

const RBAC = 'rbac.authorization.k8s.io';

describeWithKubernetes('taking over from Maistra', () => {
  let lab, create, get, patch, remove, gone, labelled, status;

  beforeAll(async () => {
    lab = await startMeshLab();
    ({ create, get, patch, remove, gone, labelled, status } = lab);
  });

  describe('beside the incumbent', () => {
    const stored = async (name) => JSON.parse((await lab.fleet.muster(['get', 'ns', name, '-ojson'])).stdout || 'null');

    it('observes, writes nothing, and reports where it differs', async () => {
      const placed = (name) => namespace(name, { [MEMBER_OF]: 'x', tier: 'web' });
      const generated = (name) =>
        member(name, 'x', {
          annotations: { [CREATED_BY]: 'servicemeshmemberroll-controller' },
          finalizers: [FINALIZER],
        });
      await lab.fleet.apply({
        apiVersion: 'muster.dev/v1',
        kind: 'Namespace',
        metadata: { name: 'x1', labels: { tier: 'own' } },
      });
      await create(
        ...['x', 'x1', 'stray'].map(placed),
        'missed',
        'y1',
        namespace('y', { [MEMBER_OF]: 'y' }),
        'muster-system',
      );
      await create(
        plane('x'),
        roll('x', { members: ['x1', 'missed'] }),
        generated('x1'),
        generated('stray'),
        binding('x', 'istiod'),
      );
      await create(
        plane('y'),
        member('y1', 'y'),
        roll('y', {}, { annotations: { [CREATED_BY]: 'servicemeshmember-controller' } }),
      );
      await patch(namespace('y1'), { metadata: { labels: { [MEMBER_OF]: 'y' } } });
      const bridge = await lab.startBridge(['--adapters', 'maistra'], { user: 'observer' });

      await expect.poll(() => metricOf(bridge, 'muster_kube_mesh_differences')).toBe(2);
      const reports = () =>
        bridge.process
          .logs()
          .filter(({ level }) => level !== 'info')
          .map((each) => [each.namespace, each.muster, each.incumbent]);
      await expect
        .poll(() => reports().sort())
        .toEqual([
          ['missed', 'x', ''],
          ['stray', '', 'x'],
        ]);
      const ownerOf = async (path) => (await lab.inMuster(`namespaces/${path}/default`))?.status.managedBy;
      expect(
        await Promise.all(
          ['x/memberrolls', 'y1/meshmembers', 'x1/meshmembers', 'y/memberrolls', 'stray/meshmembers'].map(ownerOf),
        ),
      ).toEqual(['kube/east', 'kube/east', 'muster/membership', 'muster/membership', undefined]);
      const [own, foreign, system, musters] = await Promise.all(
        ['stray', 'x1', 'kube-system', 'muster-system'].map(stored),
      );
      expect([own.metadata.labels.tier, foreign.metadata.labels.tier, system]).toEqual(['web', 'own', null]);
      expect(musters.status.managedBy).toBe('muster/membership');

      await patch(namespace('missed'), { metadata: { labels: { [MEMBER_OF]: 'x' } } });
      await expect.poll(() => metricOf(bridge, 'muster_kube_mesh_differences')).toBe(1);
      await remove(namespace('stray'));
      await expect.poll(async () => (await stored('stray')).spec.terminating).toBe(true);
      await rest(bridge);
      expect(await metricOf(bridge, 'muster_kube_writes_total')).toBe(0);
    });

    it('writes only for the objects that are handed over', async () => {
      const bridge = await lab.startBridge(['--adapters', 'maistra']);
      await rest(bridge);
      expect(await metricOf(bridge, 'muster_kube_writes_total')).toBe(0);
      await patch(roll('x'), { metadata: { annotations: { 'muster.dev/manage': 'true' } } });
      await status(roll('x')).toMatchObject({ configuredMembers: ['missed', 'x1'] });
      expect(await get(binding('x1', 'istiod'))).toBeDefined();
      await remove(roll('x'));
      await gone(roll('x'));
      await labelled('x1', undefined);
      expect([await get(member('x1')), (await get(member('y1'))).status]).toEqual([undefined, undefined]);
    });
  });

  describe('the admission webhook', () => {
    let bridge, alice, files, port, first, second;
    const as = (object) => alice.create(lab.endpointOf(object), object);
    const refusal = (code, words) => ({ status: code, message: expect.stringContaining(words) });
    const native = (kind, where, spec, name = 'default') => ({
      apiVersion: 'muster.dev/v1',
      kind,
      metadata: { namespace: where, name },
      spec,
    });
    const argsFor = (at) => [
      '--adapters',
      'maistra,admission',
      '--manage',
      'maistra',
      '--admission-port',
      `${at}`,
      '--admission-cert-file',
      files.cert,
      '--admission-key-file',
      files.key,
    ];

    const install = (pair) => ['key', 'cert'].forEach((part) => writeFileSync(files[part], pair[part]));

    async function grant(where, name, rule) {
      const prefix = where ? '' : 'Cluster';
      const head = { apiVersion: `${RBAC}/v1`, metadata: { namespace: where, name } };
      const roleRef = { apiGroup: RBAC, kind: `${prefix}Role`, name };
      await create(
        { ...head, kind: roleRef.kind, rules: [rule] },
        { ...head, kind: `${prefix}RoleBinding`, roleRef, subjects: [{ kind: 'User', name: 'alice' }] },
      );
    }

    const post = (body, { ca = readFileSync(files.cert), at = port, path = '/validate' } = {}) =>
      new Promise((resolve, reject) => {
        const onAnswer = async (response) =>
          resolve({ status: response.statusCode, body: JSON.parse(await text(response)) });
        request({ host: '127.0.0.1', port: at, path, method: 'POST', ca, agent: false }, onAnswer)
          .on('error', reject)
          .end(body);
      });

    beforeAll(async () => {
      const folder = tempDir();
      files = { cert: join(folder, 'tls.crt'), key: join(folder, 'tls.key') };
      [first, second] = [certify(), certify()];
      install(first);
      [port] = await freePorts(1);
      const types = { Mesh: 'meshes', MeshMember: 'meshmembers', MemberRoll: 'memberrolls' };
      await installDefinitions(
        lab.kube,
        'muster',
        Object.entries(types).map(([kind, plural]) => ({ group: 'muster.dev', versions: ['v1'], kind, plural })),
      );
      await create('istio-system', 'edge', 'shop', 'store', 'hers', 'theirs', 'wide');
      await grant(undefined, 'author', {
        apiGroups: ['maistra.io', 'muster.dev'],
        resources: ['*'],
        verbs: ['create', 'patch'],
      });
      await grant('hers', 'pods', { apiGroups: [''], resources: ['pods'], verbs: ['update'] });
      alice = new KubeApi(testContext(), loadKubeConfig(lab.kube.kubeconfig('alice')));
      bridge = await lab.startBridge(argsFor(port));
      const caFile = join(folder, 'ca.pem');
      writeFileSync(caFile, first.cert + first.key + second.cert);
      const { stdout } = await lab.fleet.muster([
        'kubernetes',
        'admission',
        '--address',
        `https://127.0.0.1:${port}`,
        '--ca-file',
        caFile,
      ]);
      await lab.kube.kubectl(['apply', '-f', '-'], { input: stdout });
      const probe = { query: { dryRun: 'All' }, body: member('shop', 'edge') };
      const isRefused = () =>
        alice.open('POST', '/apis/maistra.io/v1/namespaces/shop/servicemeshmembers', probe).then(
          (answer) => !answer.resume(),
          () => true,
        );
      await vi.waitUntil(isRefused, { timeout: 30_000 });
    });

    it('refuses a member until its author may use the mesh, which need not exist', async () => {
      const wanted = member('shop', 'istio-system', {}, 'minimal-install');
      await expect(as(wanted)).rejects.toMatchObject(
        refusal(403, 'alice may not use the mesh istio-system/minimal-install'),
      );
      const rbac = upstreamFiles('manifests', 'maistra').find((file) => file.endsWith('use-mesh-rbac.yaml'));
      const rule = {
        apiGroups: ['maistra.io'],
        resources: ['servicemeshcontrolplanes'],
        verbs: ['use'],
        resourceNames: ['minimal-install'],
      };
      await (rbac ? lab.kube.kubectl(['apply', '-f', rbac]) : grant('istio-system', 'mesh-users', rule));
      await vi.waitFor(() => as(wanted), { timeout: 30_000 });
      await expect(as(member('store', 'istio-system'))).rejects.toMatchObject({ status: 403 });
      await lab.ready(wanted).toMatchObject({ reason: 'ErrorControlPlaneMissing' });
    });

    it('checks updates, keeps the reference as it is, and lets anyone finish a deletion', async () => {
      const theirs = member('theirs', 'edge', { finalizers: ['example.com/hold'] });
      const edit = (change) => alice.patch(lab.endpointOf(theirs), theirs.metadata, change);
      await create(theirs);
      await expect(edit({ metadata: { labels: { a: 'b' } } })).rejects.toMatchObject({ status: 403 });
      for (const controlPlaneRef of [{ name: 'other' }, { namespace: 'other' }]) {
        await expect(patch(theirs, { spec: { controlPlaneRef } })).rejects.toMatchObject(
          refusal(400, 'is edge/basic and cannot change'),
        );
      }
      await remove(theirs);
      await edit({ metadata: { finalizers: null } });
      await gone(theirs);
    });

    it.each([
      ['a misnamed member', member('store', 'edge', { name: 'mine' }), 400, 'name it default'],
      ['a misnamed roll', roll('edge', {}, { name: 'mine' }), 400, 'name it default'],
      ['a pattern', roll('edge', { members: ['team-*'] }), 400, 'spec.members[0]'],
      ['a repeated entry', roll('edge', { members: ['hers', 'hers'] }), 400, 'twice'],
      ['* beside a name', roll('edge', { members: ['*', 'hers'] }), 400, 'keep one'],
      ['names beside selectors', roll('edge', { members: ['hers'], memberSelectors: [{}] }), 400, 'keep one'],
      ["another's namespace", roll('edge', { members: ['hers', 'theirs'] }), 403, 'may not list theirs,'],
      ['*', roll('edge', { members: ['*'] }), 403, 'list them by name'],
      ['a selector', roll('edge', { memberSelectors: [{}] }), 403, 'list them by name'],
      ['a cluster-wide plane', plane('edge', { mode: 'ClusterWide' }), 403, 'list them by name'],
      [
        'a MeshMember',
        native('MeshMember', 'store', { meshRef: { name: 'prod', namespace: 'edge' } }),
        403,
        'meshes.muster.dev',
      ],
      ['a misnamed MemberRoll', native('MemberRoll', 'edge', {}, 'mine'), 400, 'name it default'],
      ['a MemberRoll with a pattern', native('MemberRoll', 'edge', { members: ['her*'] }), 403, 'list them by name'],
      ['a Mesh with selectors', native('Mesh', 'edge', { defaultMemberSelectors: [{}] }), 403, 'list them by name'],
    ])('refuses %s', async (_, object, code, words) => {
      await expect(as(object)).rejects.toMatchObject(refusal(code, words));
    });

    it("asks only about a roll's new entries, and admits a member of a namespace that another mesh lists", async () => {
      await create(roll('edge', { members: ['theirs', 'store'] }));
      await alice.patch(lab.endpointOf(roll()), roll('edge').metadata, {
        spec: { members: ['theirs', 'store', 'hers', 'edge'] },
      });
      await expect(as(member('store', 'istio-system', {}, 'minimal-install'))).resolves.toBeDefined();
    });

    it('admits a MeshMember with the right to use its Mesh, and keeps its reference', async () => {
      const wanted = native('MeshMember', 'store', { meshRef: { name: 'prod', namespace: 'edge' } });
      await grant('edge', 'users', { apiGroups: ['muster.dev'], resources: ['meshes'], verbs: ['use'] });
      await vi.waitFor(() => as(wanted), { timeout: 30_000 });
      await expect(patch(wanted, { spec: { meshRef: { name: 'test' } } })).rejects.toMatchObject(
        refusal(400, 'spec.meshRef'),
      );
    });

    it("lets the bridge's own rolls and members through", async () => {
      await create(namespace('wide1', { 'istio-injection': 'enabled' }), plane('wide', { mode: 'ClusterWide' }));
      await status(roll('wide')).toMatchObject({ configuredMembers: ['wide1'] });
    });

    it('is configured with certificates alone, and by Service too', async () => {
      const bundle = await lab.kube.kubectl([
        'get',
        'validatingwebhookconfiguration/muster',
        '-o',
        'jsonpath={..caBundle}',
      ]);
      expect(atob(bundle)).toBe(first.cert + second.cert);
      const print = (...flags) => lab.fleet.muster(['kubernetes', 'admission', ...flags]);
      const { stdout: input } = await print('--service', 'ops/bridge:8443');
      const taken = JSON.parse(
        await lab.kube.kubectl(['apply', '--dry-run=server', '-o', 'json', '-f', '-'], { input }),
      );
      expect(taken.webhooks[0].clientConfig).toEqual({
        service: { namespace: 'ops', name: 'bridge', port: 8443, path: '/validate' },
      });
      expect(await print('--service', 'ops/bridge', '--ca-file', files.key)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('holds no certificate'),
      });
    });

    it('answers a malformed request', async () => {
      for (const body of ['', '{', 'null', '{"request":{"uid":1}}']) expect((await post(body)).status).toBe(400);
      expect((await post(' '.repeat(9 * 2 ** 20))).status).toBe(413);
      expect((await post('{}', { path: '/' })).status).toBe(404);
      const empty = {
        uid: 'u',
        operation: 'CREATE',
        resource: { group: 'maistra.io', resource: 'servicemeshmembers' },
        userInfo: { username: 'alice' },
      };
      expect((await post(JSON.stringify({ request: empty }))).body.response).toMatchObject({
        uid: 'u',
        allowed: false,
        status: { code: 400 },
      });
    });

    it('is served by a standby, which refuses a write that it cannot check', async () => {
      const [at] = await freePorts(1);
      await lab.startBridge(argsFor(at), { user: 'observer' });
      const resource = { group: 'maistra.io', resource: 'servicemeshmembers' };
      const write = {
        uid: 'u',
        operation: 'CREATE',
        resource,
        namespace: 'shop',
        userInfo: { username: 'alice' },
        object: member('shop', 'edge'),
      };
      expect((await post(JSON.stringify({ request: write }), { at })).body.response).toMatchObject({
        allowed: false,
        status: { code: 500 },
      });
    });

    it('takes a renewed certificate, and outlives a damaged one', async () => {
      writeFileSync(files.cert, 'half written');
      await bridge.process.waitForLine("keeping the webhook's certificate");
      expect((await post('', { ca: first.cert })).status).toBe(400);
      install(second);
      await bridge.process.waitForLine("renewed the webhook's certificate");
      expect((await post('', { ca: second.cert })).status).toBe(400);
    });
  });
});
