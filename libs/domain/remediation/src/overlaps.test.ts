import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Overlaps } from './overlaps.ts';

const POLICIES = ['a', 'b', 'c', 'd'];
const edits = fc.array(fc.tuple(fc.subarray(['1', '2', '3']), fc.constantFrom(...POLICIES), fc.boolean()));

it('knows which policies share targets after any edits, and tells of each change', () => {
  const property = fc.property(edits, (steps) => {
    const told = new Map();
    const changed = new Set();
    const overlaps = new Overlaps((policy) => changed.add(policy));
    const truth = new Map();
    for (const [uids, policy, selects] of steps) {
      const edit = (policies = []) => [...policies.filter((each) => each !== policy), ...(selects ? [policy] : [])];
      overlaps.update(uids, edit);
      for (const uid of uids) truth.set(uid, edit(truth.get(uid)));
      for (const each of changed) told.set(each, overlaps.othersOf(each));
      changed.clear();
      const share = (a, b) => a !== b && [...truth.values()].some((all) => all.includes(a) && all.includes(b));
      expect(POLICIES.map((a) => told.get(a) ?? [])).toEqual(POLICIES.map((a) => POLICIES.filter((b) => share(a, b))));
    }
  });
  fc.assert(property, { seed: 1 });
});
