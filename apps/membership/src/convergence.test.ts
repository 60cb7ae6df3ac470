import { hasCode } from '@muster/contracts/core';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { conditionOf, member, mesh, namespace, roll, startLab } from './test/lab.ts';

const HOMES = ['red', 'blue'];
const NAMES = ['team-a', 'team-b', 'shop', ...HOMES];

const home = fc.constantFrom(...HOMES);
const name = fc.constantFrom(...NAMES);
const title = fc.tuple(home, fc.constantFrom('m', 'm', 'm', 'n')).map((parts) => parts.join('/'));
const documents = fc.oneof(
  title.map((text) => mesh(text)),
  fc.tuple(name, title).map(([where, text]) => member(where, text)),
  fc.tuple(name, fc.constantFrom('red', 'blue', '')).map(([where, colour]) => namespace(where, { colour })),
  fc
    .tuple(home, fc.subarray([...NAMES, 'team-*']), fc.subarray(HOMES), fc.subarray(['team-b'], { maxLength: 1 }))
    .map(([where, members, colours, exclude]) => {
      const memberSelectors = colours.map((colour) => ({ matchLabels: { colour } }));
      return roll(where, { members, memberSelectors, exclude });
    }),
);
const steps = fc.array(
  fc.record({
    document: documents,
    verb: fc.constantFrom('apply', 'apply', 'apply', 'apply', 'apply', 'delete', 'delete', 'race', 'crash'),
  }),
  { minLength: 15, maxLength: 40 },
);

const idOf = ({ kind, metadata }) => `${kind} ${metadata.namespace ?? ''} ${metadata.name}`;

/** What must hold, worked out from what users wrote and with none of the service's code. */
function check(lab, written) {
  const all = [...written.values()];
  const find = (kind, where) => all.find((each) => each.kind === kind && each.metadata.namespace === where);
  const titleIn = (where) => find('Mesh', where) && `${where}/${find('Mesh', where).metadata.name}`;

  for (const each of NAMES) {
    const record = lab.view.namespace(each);
    const isUsed = written.has(`Namespace  ${each}`) || all.some(({ metadata }) => metadata.namespace === each);
    if (isUsed) expect(record, each).toBeDefined();
    const { colour } = written.get(`Namespace  ${each}`)?.metadata.labels ?? {};
    const rolls = HOMES.filter((where) => {
      const { members = [], memberSelectors = [], exclude = [] } = find('MemberRoll', where)?.spec ?? {};
      const isListed = members.includes(each) || (members.includes('team-*') && each.startsWith('team-'));
      const isSelected = record && memberSelectors.some(({ matchLabels }) => matchLabels.colour === colour);
      const isNamed = record ? isListed : members.includes(each);
      return where !== each && !exclude.includes(each) && (isNamed || isSelected);
    });
    const ref = find('MeshMember', each)?.spec.meshRef;
    const asked = ref && `${ref.namespace}/${ref.name}`;
    const claims = ref ? [titleIn(ref.namespace) === asked && asked] : [each, ...rolls].map(titleIn);
    const possible = record ? claims.filter(Boolean) : [];
    const actual = lab.meshOf(each) ?? '';
    expect(possible.length > 0 ? possible : [''], `the mesh of ${each}`).toContain(actual);

    const stored = lab.memberIn(each);
    const needsOne = actual !== '' && !actual.startsWith(`${each}/`);
    expect(stored && Object.values(stored.spec.meshRef).reverse().join('/')).toBe(
      asked ?? (needsOne ? actual : undefined),
    );
    if (stored) expect(conditionOf(stored)?.status).toBe(actual === '' ? 'False' : 'True');

    for (const where of HOMES.filter((other) => other !== each)) {
      const isIn = actual.startsWith(`${where}/`);
      const isWanted = rolls.includes(where) || ref?.namespace === where;
      if (isIn) expect(lab.lists(where), `the roll in ${where}`).toBeDefined();
      if (!lab.lists(where)) continue;
      const { configuredMembers, pendingMembers } = lab.lists(where);
      expect([configuredMembers.includes(each), pendingMembers.includes(each)]).toEqual([isIn, isWanted && !isIn]);
    }
  }

  for (const where of HOMES) {
    const stored = lab.view.rollIn(where);
    if (find('MemberRoll', where)) expect(stored?.spec).toMatchObject(find('MemberRoll', where).spec);
    else if (stored) expect(lab.lists(where).members).not.toEqual([]);
    if (!stored) continue;
    const isReady = titleIn(where) !== undefined && lab.lists(where).pendingMembers.length === 0;
    expect(conditionOf(stored)?.status).toBe(isReady ? 'True' : 'False');
    expect(stored.status.observedGeneration).toBe(stored.metadata.generation);
  }
}

async function playOut(runs) {
  const lab = await startLab();
  // Each run goes on from where the last one ended, which makes the starting states random too.
  const written = new Map();

  async function take({ document, verb }) {
    if (verb === 'race') {
      const results = await Promise.allSettled([lab.delete(document), lab.apply(document)]);
      if (lab.isWritten(document)) written.set(idOf(document), document);
      else written.delete(idOf(document));
      for (const { reason } of results) if (reason) throw reason;
      return;
    }
    if (verb === 'crash') {
      await lab.stop();
      await lab.erase(document);
      await lab.start();
    } else await lab[verb](document);
    if (verb === 'apply') written.set(idOf(document), document);
    else written.delete(idOf(document));
  }

  for (const run of runs) {
    for (const step of run) {
      await take(step).catch((error) => {
        if (!hasCode(error, 'conflict') && !hasCode(error, 'not-found')) throw error;
      });
    }
    await expect.poll(() => check(lab, written)).toBeUndefined();
  }

  // Conflicts are at rest: the store stands still while a later write is made and acted on.
  const before = new Map(NAMES.map((each) => [each, lab.view.namespace(each)]));
  await lab.apply(member('last', 'muster-system/default'));
  await expect.poll(() => lab.lists('muster-system')?.configuredMembers).toContain('last');
  for (const [each, record] of before) expect(lab.view.namespace(each)).toBe(record);
}

it('ends right after any order of writes, deletions, both at once, and crashes', async () => {
  const runs = fc.sample(steps, { seed: Number(process.env.SEED ?? 250), numRuns: 16 });
  // Side by side, since most of a run is spent waiting for an election.
  await Promise.all([0, 4, 8, 12].map((first) => playOut(runs.slice(first, first + 4))));
});
