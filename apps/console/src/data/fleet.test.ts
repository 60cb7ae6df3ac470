import fc from 'fast-check';
import { expect, it } from 'vitest';
import { HealthEvent } from '@muster/contracts';
import { Fleet } from './fleet.ts';

const ALL = { words: '', state: '', namespace: '', service: '' };
const eventOf = (draft) => HealthEvent.create({ namespace: 'a', workload: 'w', state: 'healthy', ...draft });

it('keeps a search and the totals equal to those worked out from scratch', () => {
  const event = fc.record({
    namespace: fc.constantFrom('a', 'a-b'),
    workload: fc.constantFrom('w', 'w-1', 'w.2', 'x'),
    service: fc.constantFrom('', 'web', 'db'),
    state: fc.constantFrom('healthy', 'dead', 'removed'),
  });
  const property = fc.property(fc.array(event, { maxLength: 60, size: 'max' }), (events) => {
    const fleet = new Fleet();
    const latest = new Map();
    for (const each of events) {
      fleet.apply(eventOf(each));
      latest.set(`${each.namespace} ${each.workload}`, each);
      const present = [...latest.keys()]
        .sort()
        .map((key) => latest.get(key))
        .filter(({ state }) => state !== 'removed');
      expect(fleet.find({ ...ALL, state: 'dead' })).toMatchObject(present.filter(({ state }) => state === 'dead'));
      expect(fleet.totals.total).toBe(present.length);
      const instances = [...fleet.services.values()].flatMap(({ key, total }) =>
        total === 0 ? ['empty'] : Array(total).fill(key),
      );
      expect(instances.sort()).toEqual(
        present.flatMap(({ namespace, service }) => (service ? `${namespace} ${service}` : [])).sort(),
      );
    }
  });
  fc.assert(property, { seed: 1 });
});

it.each([
  { words: 'APP=Web 192.0.2.7', found: 1 },
  { words: 'primary', found: 1 },
  { words: 'app=web canary', found: 0 },
])('finds $found for "$words"', ({ words, found }) => {
  const fleet = new Fleet();
  fleet.apply(eventOf({ address: '192.0.2.7', labels: { app: 'web' }, tags: ['primary'] }));
  expect(fleet.find({ ...ALL, words })).toHaveLength(found);
});

it("keeps a workload that has changed its service when its old self's removal comes late", () => {
  const fleet = new Fleet();
  fleet.apply(eventOf({ uid: '1', service: 'old' }));
  fleet.apply(eventOf({ uid: '2', service: 'new' }));
  fleet.apply(eventOf({ uid: '1', service: 'old', state: 'removed' }));
  expect([fleet.get('a', 'w').uid, [...fleet.services.keys()]]).toEqual(['2', ['a new']]);
});
