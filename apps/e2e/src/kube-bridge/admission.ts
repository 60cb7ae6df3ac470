import { readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { KubeApi, loadKubeConfig } from '@muster/platform/kube';
import { tempDir, testContext } from '@muster/testing';
import { reservePort } from '@muster/testing/lab';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { certify } from './certificates.ts';
import { APPLY, installOwnDefinitions, upstreamFiles } from './crds.ts';
import { startLab } from './lab.ts';
import { member, namespace, plane, roll } from './meshes.ts';

const RBAC = 'rbac.authorization.k8s.io';

export function testAdmission(lab) {
  const { create, patch, remove, gone, status } = lab;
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
    '--admission-tls-cert',
    files.cert,
    '--admission-tls-key',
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

  /** Whether the API server asks the webhook, which it begins and ceases to do some time after it is told. */
  const isGuarded = () =>
    alice
      .open('POST', '/apis/maistra.io/v1/namespaces/bakery/servicemeshmembers', {
        query: { dryRun: 'All' },
        body: member('bakery', 'edge', { name: 'probe' }),
      })
      .then(
        (answer) => !answer.resume(),
        ({ message }) => message.includes('webhook') || undefined,
      );

  // While the webhook is configured, no object can be swept away without a bridge. So these tests share one, and each
  // creates objects that no other reads.
  beforeAll(async () => {
    await installOwnDefinitions(lab.kube);
    Object.assign(lab, await startLab(lab.kube, { services: ['registration', 'membership'] }));
    const folder = tempDir();
    files = { cert: join(folder, 'tls.crt'), key: join(folder, 'tls.key') };
    [first, second] = [certify(), certify()];
    install(first);
    port = await reservePort();
    await create('istio-system', 'edge', 'open', 'bakery', 'store', 'hers', 'theirs', 'wide');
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
    await lab.kube.kubectl([...APPLY, '-f', '-'], { input: stdout });
    await vi.waitUntil(isGuarded, { timeout: 30_000 });
  });

  afterAll(async () => {
    await bridge.stop();
    await lab.kube.kubectl(['delete', 'validatingwebhookconfiguration/muster']);
    await vi.waitUntil(async () => (await isGuarded()) === false, { timeout: 30_000 });
    await lab.kube.sweep();
  });

  it('refuses a member until its author may use the mesh, which need not exist', async () => {
    const wanted = member('bakery', 'istio-system', {}, 'minimal-install');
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
    await (rbac ? lab.kube.kubectl([...APPLY, '-f', rbac]) : grant('istio-system', 'mesh-users', rule));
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
    await grant('open', 'guests', {
      apiGroups: ['maistra.io'],
      resources: ['servicemeshcontrolplanes'],
      verbs: ['use'],
    });
    await vi.waitFor(() => as(member('store', 'open')), { timeout: 30_000 });
  });

  it('admits a MeshMember with the right to use its Mesh, and keeps its reference', async () => {
    const wanted = native('MeshMember', 'store', { meshRef: { name: 'prod', namespace: 'open' } });
    await grant('open', 'users', { apiGroups: ['muster.dev'], resources: ['meshes'], verbs: ['use'] });
    await vi.waitFor(() => as(wanted), { timeout: 30_000 });
    await expect(patch(wanted, { spec: { meshRef: { name: 'test' } } })).rejects.toMatchObject(
      refusal(400, 'spec.meshRef'),
    );
  });

  it("lets the bridge's own rolls and members through", async () => {
    await create(namespace('wide1', { 'istio-injection': 'enabled' }), plane('wide', { mode: 'ClusterWide' }));
    await status(roll('wide')).toMatchObject({ configuredMembers: expect.arrayContaining(['wide1']) });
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
      await lab.kube.kubectl([...APPLY, '--dry-run=server', '-o', 'json', '-f', '-'], { input }),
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
    const at = await reservePort();
    await lab.startBridge(argsFor(at), { user: 'observer' });
    const resource = { group: 'maistra.io', resource: 'servicemeshmembers' };
    const write = {
      uid: 'u',
      operation: 'CREATE',
      resource,
      namespace: 'bakery',
      userInfo: { username: 'alice' },
      object: member('bakery', 'edge'),
    };
    expect((await post(JSON.stringify({ request: write }), { at })).body.response).toMatchObject({
      allowed: false,
      status: { code: 500 },
    });
  });

  it('takes a renewed certificate, and outlives a damaged one', async () => {
    writeFileSync(files.cert, 'half written');
    await lab.clock.advance(1000);
    await bridge.waitForLine("keeping the webhook's certificate");
    expect((await post('', { ca: first.cert })).status).toBe(400);
    install(second);
    await lab.clock.advance(1000);
    await bridge.waitForLine("renewed the webhook's certificate");
    expect((await post('', { ca: second.cert })).status).toBe(400);
  });
}
