import { kinds } from '@muster/contracts';
import { messageOf } from '@muster/contracts/core';
import { expect, it } from 'vitest';
import { typeOf } from './crds.ts';
import { withFleetForEachTest } from './lab.ts';
import { binding, CREATED_BY, FINALIZER, member, MEMBER_OF, namespace, plane, roll } from './meshes.ts';
import { metricOf } from './services.ts';

export function testIncumbent(lab) {
  const { create, get, patch, remove, gone, labelled, status } = lab;
  const stored = (name) => lab.stored(kinds.Namespace, '', name);

  withFleetForEachTest(lab, { services: ['registration', 'membership', 'gateway'] });

  it('observes and reports where it differs, and then writes only for the objects that are handed over', async () => {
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
    await create(...['x', 'x1', 'stray'].map(placed), 'missed', 'y1', namespace('y', { [MEMBER_OF]: 'y' }));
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
    let bridge = await lab.startBridge(['--adapters', 'maistra'], { user: 'observer' });

    await lab.later(() => metricOf(bridge, 'muster_kube_disagreements')).toBe(2);
    const reports = () =>
      bridge
        .logs()
        .filter(({ level }) => level !== 'info')
        .map((each) => [each.namespace, each.muster, each.incumbent]);
    await lab
      .later(() => reports().sort())
      .toEqual([
        ['missed', 'x', ''],
        ['stray', '', 'x'],
      ]);
    const ownersOf = (read, names) => Promise.all(names.map(async (name) => (await read(name))?.status.managedBy));
    expect(await ownersOf(lab.musterRoll, ['x', 'y'])).toEqual(['kube/east', 'muster/membership']);
    expect(await ownersOf(lab.musterMember, ['y1', 'x1', 'stray'])).toEqual([
      'kube/east',
      'muster/membership',
      undefined,
    ]);
    const [own, foreign, system, musters] = await Promise.all(
      ['stray', 'x1', 'kube-system', 'muster-system'].map(stored),
    );
    expect([own.metadata.labels.tier, foreign.metadata.labels.tier, system]).toEqual(['web', 'own', undefined]);
    expect(musters.status.managedBy).toBe('muster/membership');

    await patch(namespace('missed'), { metadata: { labels: { [MEMBER_OF]: 'x' } } });
    await expect.poll(() => metricOf(bridge, 'muster_kube_disagreements')).toBe(1);
    await remove(namespace('stray'));
    await expect.poll(async () => (await stored('stray')).spec.terminating).toBe(true);
    await lab.rest(bridge);
    expect(await metricOf(bridge, 'muster_kube_writes_total')).toBe(0);
    await bridge.stop();

    bridge = await lab.startBridge(['--adapters', 'maistra']);
    await lab.rest(bridge);
    expect(await metricOf(bridge, 'muster_kube_writes_total')).toBe(0);
    await patch(roll('x'), { metadata: { annotations: { 'muster.dev/manage': 'true' } } });
    await status(roll('x')).toMatchObject({ configuredMembers: ['missed', 'x1'] });
    expect(await get(binding('x1', 'istiod'))).toBeDefined();
    await remove(roll('x'));
    await gone(roll('x'));
    await labelled('x1', undefined);
    expect([await get(member('x1')), (await get(member('y1'))).status]).toEqual([undefined, undefined]);
  });

  it("takes over once the stopped operator's webhook is gone, and leaves all as that operator would on the way back", async () => {
    const webhooks = typeOf('admissionregistration.k8s.io', ['v1'], 'ValidatingWebhookConfiguration');
    const stopped = {
      name: 'smm.validation.maistra.io',
      clientConfig: { service: { namespace: 'default', name: 'maistra-admission-controller' } },
      rules: [{ apiGroups: ['maistra.io'], apiVersions: ['*'], resources: ['*'], operations: ['UPDATE'] }],
      objectSelector: { matchLabels: { guarded: 'true' } },
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
    };
    const shop = member('shop', 'old', { finalizers: [FINALIZER], labels: { guarded: 'true' } });
    const annotate = (annotations) => patch(shop, { metadata: { annotations } }).then(() => 'done', messageOf);
    await create(...['old', 'shop'].map((name) => namespace(name, { [MEMBER_OF]: 'old' })));
    await create(plane('old'), binding('old', 'istiod'), shop);
    await lab.kube.api.create(webhooks, { metadata: { name: 'maistra' }, webhooks: [stopped] });
    const bridge = await lab.startBridge(['--adapters', 'maistra']);
    await expect.poll(() => annotate({ tried: 'true' })).toContain('failed calling webhook');
    await lab.kube.api.delete(webhooks, { name: 'maistra' });
    await expect.poll(() => annotate({ 'muster.dev/manage': 'true' })).toBe('done');
    await lab.ready(shop).toMatchObject({ status: 'True' });
    const copy = await get(binding('shop', 'istiod'));
    expect(copy.metadata.labels).toMatchObject({ [MEMBER_OF]: 'old' });

    await annotate({ 'muster.dev/manage': null });
    await lab.rest(bridge);
    await remove(shop);
    await lab.rest(bridge);
    expect((await get(shop)).metadata.finalizers).toEqual([FINALIZER]);
    expect([await lab.labelOf('shop'), await get(copy)]).toEqual(['old', copy]);
  });

  it('follows a member that was made anew for another mesh while the bridge was down, but not one that was edited', async () => {
    const meshOf = async (name) => (await lab.musterMember(name))?.spec.meshRef.namespace;
    const names = ['anew', 'edited'];
    await create(...names, ...names.map((name) => member(name, 'first')));
    const bridge = await lab.startBridge(['--adapters', 'maistra'], { user: 'observer' });
    await expect.poll(() => Promise.all(names.map(meshOf))).toEqual(['first', 'first']);
    await bridge.stop();
    await remove(member('anew'));
    await create(member('anew', 'second'));
    await patch(member('edited'), { spec: member('edited', 'second').spec });
    await bridge.restart();
    await bridge.waitForLine(/edited\/default.*cannot change/);
    await expect.poll(() => Promise.all(names.map(meshOf))).toEqual(['second', 'first']);
    for (const name of names) await remove(member(name));
    await expect.poll(() => Promise.all(names.map(meshOf))).toEqual([undefined, undefined]);
  });
}
