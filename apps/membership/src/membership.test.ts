import { kinds, MemberRoll, Mesh, Workload } from '@muster/contracts';
import { listMembers } from '@muster/views/mesh';
import { beforeAll, describe, expect, it } from 'vitest';
import { conditionOf, member, mesh, namespace, roll, startLab } from './test/lab.ts';

let lab;
beforeAll(async () => void (lab = await startLab()));

const meshOf = (name) => expect.poll(() => lab.meshOf(name));
const listsOf = (home) => expect.poll(() => lab.lists(home));
const readyOf = (read) => expect.poll(() => conditionOf(read()));

describe('the default mesh', () => {
  it('has the namespace default until another claims it, and again afterwards', async () => {
    expect(lab.meshOf('default')).toBe('muster-system/default');
    await listsOf('muster-system').toMatchObject({ configuredMembers: ['default'] });
    await lab.apply(mesh('grab/m'), roll('grab', { members: ['default'] }));
    await meshOf('default').toBe('grab/m');
    await listsOf('muster-system').toBeUndefined();
    await lab.delete(roll('grab', {}));
    await meshOf('default').toBe('muster-system/default');
  });

  it('lets go of it on an exclusion', async () => {
    await lab.apply(roll('muster-system', { exclude: ['default'] }));
    await meshOf('default').toBe('');
    await lab.delete(roll('muster-system', {}));
    await meshOf('default').toBe('muster-system/default');
  });

  it('is made only once', async () => {
    const own = await startLab();
    await own.delete(mesh('muster-system/default'));
    await expect(own.delete(namespace('muster-system'))).rejects.toThrow("is Muster's own");
    await own.stop();
    await own.start();
    await own.apply(member('later', 'muster-system/default'));
    await readyOf(() => own.memberIn('later')).toMatchObject({ reason: 'ErrorControlPlaneMissing' });
    expect([own.meshOf('default'), own.view.meshes.size]).toEqual(['', 0]);
  });
});

describe('a member', () => {
  it('waits for its mesh, joins when that comes, and waits again when it goes', async () => {
    await lab.apply(member('early', 'late/any-name'));
    await readyOf(() => lab.memberIn('early')).toMatchObject({
      status: 'False',
      reason: 'ErrorControlPlaneMissing',
      message: 'there is no Mesh late/any-name; it joins when that is created',
    });
    expect(lab.lists('late')).toBeUndefined();

    await lab.apply(mesh('late/any-name'));
    await readyOf(() => lab.memberIn('early')).toMatchObject({ status: 'True', reason: '' });
    expect(lab.memberIn('early').status.observedGeneration).toBe(1);
    expect(conditionOf(lab.memberIn('early'), 'Reconciled').status).toBe('True');
    await listsOf('late').toMatchObject({ configuredMembers: ['early'] });

    await lab.delete(mesh('late/any-name'));
    await listsOf('late').toMatchObject({ configuredMembers: [], pendingMembers: ['early'] });
    await readyOf(() => lab.view.rollIn('late')).toMatchObject({ status: 'False', reason: 'ErrSMCPMissing' });
    expect(lab.meshOf('early')).toBe('');
  });

  it('is told the name of the mesh that is there', async () => {
    await lab.apply(mesh('typo/basic'), member('slip', 'typo/minimal'));
    await expect.poll(() => conditionOf(lab.memberIn('slip'))?.message).toContain('is named basic');
  });

  it('cannot change its mesh, but can be deleted and made anew, also while its labels change', async () => {
    await lab.apply(mesh('one/m'), mesh('two/m'), member('mover', 'one/m'));
    for (const other of ['two/m', 'one/other']) {
      await expect(lab.apply(member('mover', other))).rejects.toThrow(/meshRef .* is one\/m and cannot change/);
    }
    await Promise.all([lab.apply(member('mover', 'one/m', { a: 'b' })), lab.delete(member('mover', 'one/m'))]);
    if (lab.memberIn('mover')) await lab.delete(member('mover', 'one/m'));
    await lab.apply(member('mover', 'two/m'));
    await meshOf('mover').toBe('two/m');
    await listsOf('one').toBeUndefined();
  });

  it('keeps the time of a condition whose status stays, and stays configured when its mesh is edited', async () => {
    await lab.apply(mesh('edited/m'), member('calm', 'edited/m'));
    await readyOf(() => lab.memberIn('calm')).toMatchObject({ status: 'True' });
    const [{ since }, version] = [conditionOf(lab.memberIn('calm')), lab.view.namespace('calm')];
    await lab.apply(mesh('edited/m', { defaultMemberSelectors: [{ matchLabels: { edited: 'yes' } }] }));
    await lab.apply(member('calm', 'edited/m', { team: 'a' }));
    await expect.poll(() => lab.view.meshIn('edited').status.observedGeneration).toBe(2);
    expect(conditionOf(lab.memberIn('calm')).since).toBe(since);
    expect(lab.view.namespace('calm')).toBe(version);
  });

  it('causes no write by a change to its status alone, and no failure by writes that collide', async () => {
    const own = await startLab();
    await own.apply(mesh('still/m'), member('quiet', 'still/m'));
    await readyOf(() => own.memberIn('quiet')).toMatchObject({ status: 'True' });
    await readyOf(() => own.view.rollIn('still')).toMatchObject({ status: 'True' });
    const key = kinds.MeshMember.key('quiet', 'default');
    const editStatus = (edit) =>
      own.view.members.update(key, (current) => {
        const conditions = current.status.conditions.map((each) => ({ ...each, ...edit }));
        return { ...current, status: { ...current.status, conditions } };
      });
    const others = () => [own.view.namespace('quiet'), own.view.rollIn('still')];
    const [before, passes] = [others(), await own.passes('done')];

    await editStatus({ since: '2020-01-01T00:00:00.000Z' });
    const written = own.view.members.sequenceOf(key);
    await expect.poll(() => own.passes('done')).toBeGreaterThan(passes);
    await own.view.members.refresh(key);
    expect(own.view.members.sequenceOf(key)).toBe(written);

    for (const message of ['a', 'b', 'c']) await editStatus({ status: 'False', message });
    await readyOf(() => own.memberIn('quiet')).toMatchObject({ status: 'True', message: '' });
    expect([others(), await own.passes('failed')]).toEqual([before, 0]);
  });

  it("in its own mesh's namespace is on no list", async () => {
    await lab.apply(mesh('home/m'), member('home', 'home/m'), roll('home', { members: ['home'] }));
    await readyOf(() => lab.view.rollIn('home')).toMatchObject({ status: 'True' });
    expect([lab.meshOf('home'), lab.lists('home').members]).toEqual(['home/m', []]);
  });
});

it('makes a deleted Namespace anew for as long as anything is left in it', async () => {
  const workloads = lab.store.table(kinds.Workload);
  const put = (name, exists) =>
    workloads.update(kinds.Workload.key('used', name), () =>
      exists ? Workload.create({ metadata: { namespace: 'used', name } }) : undefined,
    );
  for (const name of ['first', 'second']) await put(name, true);
  await meshOf('used').toBe('');
  await put('first', false);
  await lab.delete(namespace('used'));
  await meshOf('used').toBe('');

  await put('second', false);
  await lab.apply(mesh('user/m'), roll('user', { members: ['used'] }));
  await expect.poll(() => lab.memberIn('used')).toBeDefined();
  await lab.delete(namespace('used'));
  await expect.poll(() => lab.memberIn('used')).toBeUndefined();
  expect(lab.view.namespace('used')).toBeUndefined();
});

describe('a generated roll', () => {
  it('comes with the first member, returns when deleted, and goes only with the last', async () => {
    await lab.apply(mesh('gen/m'), member('gen-a', 'gen/m'), member('gen-b', 'gen/m'));
    await listsOf('gen').toMatchObject({ configuredMembers: ['gen-a', 'gen-b'] });
    const { metadata, spec } = lab.view.rollIn('gen');
    expect(spec.members).toEqual([]);
    await lab.delete(member('gen-a', 'gen/m'));
    await listsOf('gen').toMatchObject({ members: ['gen-b'] });
    expect(lab.view.rollIn('gen').metadata.uid).toBe(metadata.uid);
    await lab.delete(roll('gen', {}));
    await listsOf('gen').toMatchObject({ members: ['gen-b'] });
    await lab.delete(member('gen-b', 'gen/m'));
    await listsOf('gen').toBeUndefined();
  });

  it.each([{ members: ['absent'] }, { memberSelectors: [{ matchLabels: { no: 'match' } }] }, {}])(
    'stays once someone has written %j to it',
    async (spec) => {
      await lab.apply(mesh('kept/m'), member('kept-a', 'kept/m'), mesh('beside/m'), member('witness', 'beside/m'));
      await listsOf('kept').toMatchObject({ configuredMembers: ['kept-a'] });
      await listsOf('beside').toBeDefined();
      await lab.apply(roll('kept', spec));
      await lab.delete(member('kept-a', 'kept/m'), member('witness', 'beside/m'));
      await listsOf('beside').toBeUndefined();
      expect(lab.view.rollIn('kept').spec).toMatchObject(spec);
      await lab.delete(roll('kept', {}));
    },
  );

  it("goes when its last member's namespace was terminating", async () => {
    await lab.apply(mesh('ending/m'), member('doomed', 'ending/m'));
    await meshOf('doomed').toBe('ending/m');
    await lab.apply(namespace('doomed', {}, { terminating: true }));
    await listsOf('ending').toMatchObject({ configuredMembers: [], terminatingMembers: ['doomed'] });
    await lab.delete(member('doomed', 'ending/m'));
    await listsOf('ending').toBeUndefined();
  });

  it("takes its mesh's default selectors", async () => {
    await lab.apply(mesh('wide/m', { defaultMemberSelectors: [{ matchLabels: { wide: 'on' } }] }));
    await lab.apply(namespace('wide-a', { wide: 'on' }));
    await meshOf('wide-a').toBe('wide/m');
    await lab.delete(mesh('wide/m'));
    await listsOf('wide').toBeUndefined();
  });
});

describe('a roll', () => {
  it('works before its mesh, beside members, and with a namespace that comes later', async () => {
    await lab.apply(roll('both', { members: ['listed', 'coming'] }), namespace('listed'), member('asked', 'both/m'));
    await readyOf(() => lab.view.rollIn('both')).toMatchObject({ reason: 'ErrSMCPMissing' });
    await lab.apply(mesh('both/m'));
    await listsOf('both').toMatchObject({
      members: ['asked', 'coming', 'listed'],
      configuredMembers: ['asked', 'listed'],
      pendingReasons: [{ namespace: 'coming', reason: 'NamespaceNotExists' }],
    });
    await readyOf(() => lab.view.rollIn('both')).toMatchObject({ status: 'False', reason: 'ReconcileError' });

    const workload = Workload.create({ metadata: { namespace: 'coming', name: 'first-use' } });
    await lab.store.table(kinds.Workload).update(kinds.Workload.keyOf(workload), () => workload);
    await readyOf(() => lab.view.rollIn('both')).toMatchObject({ status: 'True', reason: 'Configured' });
    expect(lab.view.rollIn('both').spec.members).toEqual(['listed', 'coming']);
  });

  it("makes members that come back when deleted, removes them all when it goes, and leaves a user's", async () => {
    const names = ['r-a', 'r-b', 'r-c'];
    await lab.apply(mesh('r/m'), ...names.map((name) => namespace(name)), roll('r', { members: names }));
    await expect.poll(() => names.every(lab.memberIn)).toBe(true);
    await lab.delete(member('r-a', 'r/m'));
    await expect.poll(() => lab.memberIn('r-a')?.status.managedBy).toBe('muster/membership');

    await lab.apply(member('r-c', 'r/m'), roll('r', { members: ['r-a'] }));
    await lab.delete(roll('r', {}));
    await expect.poll(() => names.filter(lab.memberIn)).toEqual(['r-c']);
    expect(names.map(lab.meshOf)).toEqual(['', '', 'r/m']);
  });

  it('can be deleted after its mesh', async () => {
    await lab.apply(mesh('first/m'), namespace('first-a'), roll('first', { members: ['first-a'] }));
    await expect.poll(() => lab.memberIn('first-a')).toBeDefined();
    await lab.delete(mesh('first/m'), roll('first', {}));
    await expect.poll(() => [lab.memberIn('first-a'), lab.lists('first')]).toEqual([undefined, undefined]);
  });

  it('follows labels, and the creation and deletion of namespaces', async () => {
    await lab.apply(mesh('sel/m'), roll('sel', { memberSelectors: [{ matchLabels: { sel: 'on' } }] }));
    await lab.apply(namespace('sel-a', { sel: 'on' }), namespace('sel-b', { sel: 'on' }), namespace('sel-c'));
    await listsOf('sel').toMatchObject({ members: ['sel-a', 'sel-b'] });
    await lab.apply(namespace('sel-a'), namespace('sel-c', { sel: 'on' }));
    await lab.delete(namespace('sel-b'));
    await listsOf('sel').toMatchObject({ members: ['sel-c'] });
    await expect.poll(() => [lab.memberIn('sel-b'), lab.view.namespace('sel-b')]).toEqual([undefined, undefined]);
  });

  it('counts a listed namespace as pending until that has been placed', async () => {
    await lab.apply(namespace('unplaced'));
    const fresh = MemberRoll.create({ metadata: { namespace: 'fresh' }, spec: { members: ['unplaced'] } });
    expect(listMembers(lab.view, fresh)).toMatchObject({ members: ['unplaced'], pendingMembers: ['unplaced'] });
  });

  it('keeps a terminating namespace pending, and tells every roll that wants it why', async () => {
    await lab.apply(mesh('t/m'), namespace('t-a', {}, { terminating: true }), roll('t', { members: ['t-*'] }));
    await lab.apply(mesh('u/m'), roll('u', { members: ['t-a'] }));
    const pendingReasons = [{ namespace: 't-a', reason: 'NamespaceNotExists' }];
    for (const home of ['t', 'u']) await listsOf(home).toMatchObject({ pendingReasons });
  });
});

describe('a conflict', () => {
  it("leaves the namespace where it is, gives way to a user's member, and ends by itself", async () => {
    await lab.apply(mesh('z/m'), mesh('a/m'), namespace('wanted'), roll('z', { members: ['wanted'] }));
    await meshOf('wanted').toBe('z/m');
    await lab.apply(roll('a', { members: ['wanted'] }));
    const reason = 'ReferencesDifferentControlPlane';
    await listsOf('a').toMatchObject({ pendingReasons: [{ reason, message: expect.stringContaining('z/m') }] });
    expect(lab.meshOf('wanted')).toBe('z/m');

    await lab.apply(member('wanted', 'nowhere/m'));
    await listsOf('z').toMatchObject({ configuredMembers: [], pendingReasons: [{ reason }] });
    await lab.delete(roll('z', {}), member('wanted', 'nowhere/m'));
    await meshOf('wanted').toBe('a/m');
    await readyOf(() => lab.view.rollIn('a')).toMatchObject({ status: 'True' });
  });

  it('refuses a second mesh in a namespace', async () => {
    await lab.apply(mesh('full/m'));
    await expect(lab.apply(mesh('full/n'))).rejects.toThrow('already holds the Mesh m');
  });

  it('lets in only one of the meshes that come at once', async () => {
    const results = await Promise.allSettled(['c', 'b', 'a'].map((name) => lab.apply(mesh(`rush/${name}`))));
    expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'rejected']);
  });

  it("keeps the older mesh when an earlier leader's late write brings a second, until that is deleted", async () => {
    await lab.apply(mesh('twins/old'));
    const late = Mesh.create({ metadata: { namespace: 'twins', name: 'late', creationTimestamp: '9999' } });
    const key = kinds.Mesh.keyOf(late);
    await lab.view.meshes.update(key, () => late);
    await readyOf(() => lab.view.meshes.get(key)).toMatchObject({ status: 'False', reason: 'ErrMultipleSMCPs' });
    await meshOf('twins').toBe('twins/old');
    await lab.delete(mesh('twins/old'));
    await readyOf(() => lab.view.meshes.get(key)).toMatchObject({ status: 'True' });
    await meshOf('twins').toBe('twins/late');
  });

  it("over a mesh's own namespace shows on that mesh", async () => {
    await lab.apply(mesh('host/m'), namespace('guest'), roll('host', { members: ['guest'] }));
    await meshOf('guest').toBe('host/m');
    await lab.apply(mesh('guest/m'));
    const home = () => conditionOf(lab.view.meshIn('guest'), 'HomeInMesh');
    await expect.poll(home).toMatchObject({ status: 'False', message: expect.stringContaining('host/m') });
    await lab.delete(roll('host', {}));
    await expect.poll(home).toMatchObject({ status: 'True' });
  });
});

it('misses no deletion of its downtime, and restores a status that was changed', async () => {
  await lab.apply(mesh('down/m'), member('down-a', 'down/m'), namespace('down-b'), mesh('down2/m'));
  await lab.apply(roll('down2', { members: ['down-b'] }), member('down-c', 'down2/m'));
  await expect.poll(() => ['down-a', 'down-b', 'down-c'].map(lab.meshOf)).toEqual(['down/m', 'down2/m', 'down2/m']);
  await listsOf('down').toBeDefined();
  await lab.stop();
  await lab.erase(member('down-a', 'down/m'));
  await lab.erase(roll('down2', {}));
  await lab.start();
  await expect.poll(() => [lab.meshOf('down-a'), lab.meshOf('down-b')]).toEqual(['', '']);
  await expect.poll(() => [lab.lists('down'), lab.memberIn('down-b')]).toEqual([undefined, undefined]);

  await lab.view.namespaces.update(kinds.Namespace.key('', 'down-c'), (current) => {
    return { ...current, status: { ...current.status, mesh: '' } };
  });
  await meshOf('down-c').toBe('down2/m');
});
