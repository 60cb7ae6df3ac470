import { basename } from 'node:path';
import { pathOf } from '@muster/platform/kube';
import { onCleanup } from '@muster/testing';
import { beforeEach, expect, it } from 'vitest';
import { APPLY, upstreamFiles } from './crds.ts';
import { withFleetForEachTest } from './lab.ts';
import { binding, CREATED_BY, FINALIZER, member, MEMBER_OF, namespace, plane, policy, roll } from './meshes.ts';
import { metricOf } from './services.ts';

export function testMaistra(lab) {
  const { create, get, patch, remove, gone, labelled, status, ready } = lab;
  let bridge;
  const uidOf = async (object) => (await get(object))?.metadata.uid;
  const isReady = { status: 'True' };

  withFleetForEachTest(lab, { services: ['registration', 'membership'] });
  beforeEach(async () => {
    bridge = await lab.startBridge(['--adapters', 'maistra', '--manage', 'maistra']);
  });

  it('lets a member wait for its plane, and keeps a generated roll until the last member leaves', async () => {
    const [one, two] = [member('a1', 'a'), member('a2', 'a')];
    await create('a1', 'a2', one, two);
    await ready(one).toMatchObject({ status: 'False', reason: 'ErrorControlPlaneMissing' });
    await expect.poll(() => lab.eventsIn('a1')).toMatchObject([{ type: 'Warning', reason: 'FailedReconcile' }]);
    await create('a', plane('a'));
    await status(one).toMatchObject({
      observedGeneration: 1,
      meshGeneration: 1,
      annotations: { controlPlaneRef: 'a/basic' },
      conditions: [
        { type: 'Reconciled', ...isReady },
        { type: 'Ready', ...isReady },
      ],
    });
    await status(roll('a')).toMatchObject({
      configuredMembers: ['a1', 'a2'],
      annotations: { configuredMemberCount: '2/2' },
    });
    await labelled('a', 'a');
    expect((await get(one)).metadata.finalizers).toEqual([FINALIZER]);
    expect((await get(roll('a'))).metadata).toMatchObject({
      annotations: { [CREATED_BY]: 'servicemeshmember-controller' },
      finalizers: [FINALIZER],
    });
    expect((await lab.musterRoll('a')).status.managedBy).toBe('muster/membership');
    expect([...(await lab.eventsIn('a1')), ...(await lab.eventsIn('a2'))]).toContainEqual(
      expect.objectContaining({ type: 'Normal', reason: 'Reconciled' }),
    );

    const uid = await uidOf(roll('a'));
    await remove(one);
    await status(roll('a')).toMatchObject({ members: ['a2'] });
    await labelled('a1', undefined);
    expect(await uidOf(roll('a'))).toBe(uid);
    await remove(two);
    await gone(roll('a'));
  });

  it.each([
    { home: 'b', spec: { members: ['b2'] } },
    { home: 'c', spec: { memberSelectors: [{ matchLabels: { mesh: 'c' } }] } },
  ])('honours the edit $spec to a generated roll, and keeps that roll', async ({ home, spec }) => {
    const [own, listed] = [`${home}1`, `${home}2`];
    await create(home, own, namespace(listed, { mesh: home }), plane(home), member(own, home));
    await ready(roll(home)).toMatchObject({ reason: 'Configured' });
    await patch(roll(home), { spec });
    await status(roll(home)).toMatchObject({ configuredMembers: [own, listed] });
    await remove(member(own, home));
    await status(roll(home)).toMatchObject({ members: [listed], configuredMembers: [listed] });
    expect((await get(roll(home))).spec).toEqual(spec);
  });

  it('generates members for a roll that came before its plane, and removes only those', async () => {
    await create('d', 'd1', 'd2', roll('d', { members: ['d1', 'd2', 'd3', 'kube-public'] }), member('d2', 'd'));
    await ready(roll('d')).toMatchObject({ status: 'False', reason: 'ErrSMCPMissing' });
    await create(plane('d'));
    await status(roll('d')).toMatchObject({ configuredMembers: ['d1', 'd2', 'kube-public'], pendingMembers: ['d3'] });
    expect((await get(roll('d'))).status.memberStatuses[2].conditions[0].reason).toBe('NamespaceNotExists');
    await create('d3');
    await ready(roll('d')).toMatchObject({ ...isReady, reason: 'Configured' });
    expect((await get(member('d1'))).metadata.annotations[CREATED_BY]).toBe('servicemeshmemberroll-controller');
    expect((await lab.musterMember('d1')).status.managedBy).toBe('muster/membership');

    const uid = await uidOf(member('d1'));
    await remove(member('d1'));
    await expect.poll(async () => (await uidOf(member('d1'))) ?? uid).not.toBe(uid);
    await patch(roll('d'), { spec: { members: ['d3'] } });
    await remove(roll('d'));
    for (const name of ['d1', 'd3', 'kube-public']) await gone(member(name));
    await status(roll('d')).toMatchObject({ members: ['d2'], configuredMembers: ['d2'] });
    expect(await Promise.all(['d1', 'd2', 'd3'].map(lab.labelOf))).toEqual([undefined, 'd', undefined]);
  });

  it('keeps members through a change of their plane, and lets the plane go before the roll', async () => {
    await create('e', 'e1', 'e2', plane('e'), roll('e', { members: ['e1'] }), member('e2', 'e'));
    await status(roll('e')).toMatchObject({ configuredMembers: ['e1', 'e2'] });
    const { conditions } = (await get(member('e2'))).status;
    await patch(plane('e'), { spec: { version: 'v2.5' } });
    await status(roll('e')).toMatchObject({ meshGeneration: 2, configuredMembers: ['e1', 'e2'], pendingMembers: [] });
    await status(member('e2')).toMatchObject({ meshGeneration: 2, conditions });

    await create(plane('e', {}, 'second'));
    await ready(roll('e')).toMatchObject({ reason: 'ErrMultipleSMCPs' });
    await remove(plane('e', {}, 'second'));
    await remove(plane('e'));
    await status(roll('e')).toMatchObject({ configuredMembers: [], conditions: [{ reason: 'ErrSMCPMissing' }] });
    await gone(member('e1'));
    await ready(member('e2')).toMatchObject({ reason: 'ErrorControlPlaneMissing' });
    expect(await Promise.all(['e1', 'e2'].map(lab.labelOf))).toEqual([undefined, 'e']);
    await remove(roll('e'));
    await gone(roll('e'));
  });

  it("gives a roll its namespace once another mesh's member has gone", async () => {
    await create('f', 'g', 'f1', plane('f'), plane('g'), member('f1', 'g'));
    await labelled('f1', 'g');
    await create(roll('f', { members: ['f1'] }));
    await status(roll('f')).toMatchObject({
      memberStatuses: [{ conditions: [{ reason: 'ReferencesDifferentControlPlane' }] }],
    });
    await remove(member('f1'));
    await labelled('f1', 'f');
  });

  it('follows labels under a cluster-wide plane, whose roll is not imported', async () => {
    const selected = { 'istio-injection': 'enabled' };
    await create(
      'h',
      namespace('h1', selected),
      namespace('kube-h', selected),
      binding('h', 'istiod-basic'),
      binding('h', 'prometheus'),
    );
    await create(plane('h', { mode: 'ClusterWide' }));
    await status(roll('h')).toMatchObject({ members: ['h1'], configuredMembers: ['h1'] });
    expect([await uidOf(binding('h1', 'istiod-basic')), await uidOf(binding('h1', 'prometheus'))]).toEqual([
      undefined,
      expect.any(String),
    ]);
    expect((await lab.musterRoll('h')).status.managedBy).toBe('muster/membership');
    await patch(namespace('h1'), { metadata: { labels: { 'istio-injection': null } } });
    await labelled('h1', undefined);
    await remove(plane('h'));
    await gone(roll('h'));
    await labelled('h', undefined);
  });

  it("keeps the label and the copies current, and leaves a user's objects alone", async () => {
    const originals = [
      binding('i', 'istiod', { 'maistra.io/owner': 'i', 'app.kubernetes.io/version': '1', app: 'istiod' }),
      binding('i', 'taken'),
      binding('i', 'local', undefined, { kind: 'Role' }),
      policy('i', 'mesh'),
      policy('i', 'internal', { 'maistra.io/internal': 'true' }),
    ];
    const [copy, taken] = [binding('i1', 'istiod'), binding('i1', 'taken', {})];
    await create('i', 'i1', ...originals, taken, plane('i'), member('i1', 'i'));
    await ready(member('i1')).toMatchObject({
      reason: 'ErrorConfiguringNamespace',
      message: expect.stringContaining('RoleBinding taken exists'),
    });
    await create(binding('i', 'owner', undefined, { name: 'cluster-admin' }));
    await remove(binding('i', 'taken'));
    await ready(member('i1')).toMatchObject({ message: expect.stringMatching(/add cluster-admin to .*--bind-roles/) });
    expect(await get(binding('i1', 'owner'))).toBeUndefined();
    await remove(binding('i', 'owner'));
    await ready(member('i1')).toMatchObject(isReady);
    expect((await get(copy)).metadata.labels).toEqual({ app: 'istiod', [MEMBER_OF]: 'i' });
    expect([await get(binding('i1', 'local')), await get(policy('i1', 'internal'))]).toEqual([undefined, undefined]);

    await patch(policy('i', 'mesh'), { spec: { podSelector: { matchLabels: { app: 'web' } } } });
    await expect
      .poll(async () => (await get(policy('i1', 'mesh'))).spec.podSelector)
      .toEqual({ matchLabels: { app: 'web' } });
    await patch(copy, { subjects: [] });
    await expect.poll(async () => (await get(copy)).subjects).toHaveLength(1);
    await remove(originals[0]);
    await create(binding('i', 'istiod', undefined, { name: 'view' }));
    await expect.poll(async () => (await get(copy))?.roleRef.name).toBe('view');
    await remove(policy('i', 'mesh'));
    await gone(policy('i1', 'mesh'));
    await patch(namespace('i1'), { metadata: { labels: { [MEMBER_OF]: null } } });
    await labelled('i1', 'i');

    await remove(member('i1'));
    await gone(member('i1'));
    expect([await get(copy), await lab.labelOf('i1')]).toEqual([undefined, undefined]);
    expect(await get(taken)).toBeDefined();
  });

  it("neither takes nor removes another mesh's label", async () => {
    await create('j', namespace('j1', { [MEMBER_OF]: 'other' }), plane('j'), member('j1', 'j'));
    await ready(member('j1')).toMatchObject({ status: 'False', reason: 'ErrorConfiguringNamespace' });
    await remove(member('j1'));
    await gone(member('j1'));
    expect(await lab.labelOf('j1')).toBe('other');
  });

  it('says what is wrong with objects that no webhook stopped', async () => {
    const misnamed = [member('k1', 'k', { name: 'other' }), roll('k', {}, { name: 'other' })];
    await create('k', 'k1', 'k2', plane('k'), roll('k', { members: ['k2'] }), member('k', 'k'), ...misnamed);
    await ready(misnamed[0]).toMatchObject({ reason: 'InvalidName' });
    await ready(misnamed[1]).toMatchObject({ reason: 'ErrInvalidName' });
    await status(roll('k')).toMatchObject({ members: ['k2'], configuredMembers: ['k2'] });
    await patch(roll('k'), { spec: { members: ['team-*'] } });
    await ready(roll('k')).toMatchObject({ status: 'False', message: expect.stringContaining('spec.members[0]') });
    expect(await lab.labelOf('k2')).toBe('k');
    expect((await get(member('k'))).status).toBeUndefined();
  });

  it('lets a namespace that is being deleted leave quietly', async () => {
    await create('l', 'l1', plane('l'), binding('l', 'istiod'), roll('l', { members: ['l1'] }));
    await status(roll('l')).toMatchObject({ configuredMembers: ['l1'] });
    const before = bridge.logs().length;
    await remove(namespace('l1'));
    await gone(member('l1'));
    await status(roll('l')).toMatchObject({ configuredMembers: [], pendingMembers: ['l1'] });
    expect(
      bridge
        .logs()
        .slice(before)
        .filter(({ level }) => level !== 'info'),
    ).toEqual([]);
  });

  it('holds the finalizer while a clean-up fails, and misses no deletion while it is down', async () => {
    await create('m', 'm1', 'm2', plane('m'), policy('m', 'mesh'), roll('m', { members: ['m1'] }), member('m2', 'm'));
    await status(roll('m')).toMatchObject({ configuredMembers: ['m1', 'm2'] });
    await bridge.stop();
    await remove(roll('m'));
    await remove(member('m2'));
    const role = {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      metadata: { name: 'lab-muster-maistra-manage' },
    };
    const { rules } = await get(role);
    onCleanup(() => patch(role, { rules }));
    await patch(role, {
      rules: rules.map((rule) =>
        rule.resources.includes('networkpolicies') ? { ...rule, verbs: ['list', 'watch'] } : rule,
      ),
    });
    await bridge.restart();
    await ready(member('m2')).toMatchObject({ reason: 'ErrorRemovingNamespace' });
    await patch(member('m2'), { metadata: { labels: { changed: 'meanwhile' } } });
    await patch(role, { rules });
    for (const object of [member('m1'), member('m2'), roll('m'), policy('m1', 'mesh'), policy('m2', 'mesh')])
      await gone(object);
    expect(await Promise.all(['m1', 'm2'].map(lab.labelOf))).toEqual([undefined, undefined]);
    expect(await lab.musterMember('m2')).toBeUndefined();
  });

  it.runIf(process.env.MUSTER_UPSTREAM_DIR)("takes Maistra's own manifests", async () => {
    const files = upstreamFiles('manifests', 'maistra');
    const apply = (name, where = 'istio-system') =>
      lab.kube.kubectl([...APPLY, '-n', where, '-f', files.find((file) => basename(file) === `${name}.yaml`)]);
    const lists = (want) => status(roll('istio-system')).toMatchObject(want);
    await create(
      'istio-system',
      'shop',
      'bookinfo',
      'member-0',
      'member-1',
      namespace('injected', { 'istio-injection': 'enabled' }),
    );
    await apply('control-plane-v2-minimal');
    await apply('member', 'shop');
    await apply('roll-members');
    await lists({ configuredMembers: ['bookinfo', 'shop'], pendingMembers: ['bar', 'foo', 'legacy'] });
    await apply('roll-selector-expressions');
    await lists({ members: ['member-0', 'shop'], pendingMembers: [] });
    await apply('roll-selector-labels');
    await lists({ members: ['injected', 'shop'], pendingMembers: [] });
    await apply('roll-empty');
    await lists({ members: ['shop'] });
    expect(await lab.kube.kubectl(['get', 'smmr', '-n', 'istio-system'])).toMatch(/default +1\/1 +Configured/);

    await create('old', 'old1');
    await apply('control-plane-v1-minimal', 'old');
    await apply('member-pr250', 'old1');
    await ready(member('old1')).toMatchObject({ message: expect.stringContaining('is named minimal') });
    await ready(roll('old')).toMatchObject(isReady);
  });

  it('writes nothing at rest, and changes no member after a restart or the loss of the store', async () => {
    await create(
      'n',
      'o',
      'p',
      namespace('n1', { mesh: 'n' }),
      'o1',
      namespace('p1', { 'istio-injection': 'enabled' }),
    );
    await create(
      plane('n'),
      plane('o'),
      plane('p', { mode: 'ClusterWide' }),
      binding('o', 'istiod'),
      roll('o', { members: ['o1'] }),
    );
    await labelled('o1', 'o');
    // The roll that comes first by name wants it too.
    await create(
      roll('n', {
        memberSelectors: [{ matchLabels: { mesh: 'n' } }, { matchLabels: { 'kubernetes.io/metadata.name': 'o1' } }],
      }),
    );
    await status(roll('n')).toMatchObject({ configuredMembers: ['n1'], pendingMembers: ['o1'] });
    await labelled('p1', 'p');
    await lab.rest(bridge);
    async function versions() {
      const paths = [namespace(), member(), binding(), policy()].map((each) => pathOf(lab.endpointOf(each)));
      const items = (await Promise.all(paths.map((path) => lab.kube.api.read(path)))).flatMap(({ items }) => items);
      return items.map(({ metadata }) => metadata.resourceVersion).join(' ');
    }
    const writes = await metricOf(bridge, 'muster_kube_writes_total');
    await patch(namespace('n1'), { metadata: { labels: { unrelated: 'yes' } } });
    await lab.rest(bridge);
    expect(await metricOf(bridge, 'muster_kube_writes_total')).toBe(writes);

    const before = await versions();
    await bridge.restart();
    await lab.rest(bridge);
    const lost = await Promise.all(['n1', 'o1', 'p1'].map(lab.musterMember));
    await lab.fleet.nats.restart({ wipe: true });
    for (const { metadata, spec } of lost) {
      const isBack = (now) =>
        now?.metadata.uid !== metadata.uid && now?.spec.meshRef.namespace === spec.meshRef.namespace;
      await expect.poll(() => lab.musterMember(metadata.namespace)).toSatisfy(isBack);
    }
    await lab.rest(bridge);
    expect(await versions()).toBe(before);
    await remove(plane('p'));
    await gone(roll('p'));
  });
}
