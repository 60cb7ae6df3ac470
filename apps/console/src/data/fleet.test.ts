import fc from 'fast-check';
import { expect, it } from 'vitest';
import { HealthEvent } from '@muster/contracts';
import { Fleet } from './fleet.ts';

const ALL = { words: '', state: '', namespace: '', service: '', selector: '' };
const eventOf = (draft) => HealthEvent.create({ namespace: 'a', workload: 'w', state: 'healthy', ...draft });

it('keeps a search equal to one worked out from scratch', () => {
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
      expect(fleet.all).toMatchObject(present);
    }
  });
  fc.assert(property, { seed: 1 });
});

it.each([
  { words: 'app=web 192.0.2.7', found: 1 },
  { words: 'WEB', found: 1 },
  { words: 'app=we', found: 0 },
  { words: 'app = web,!legacy', found: 1 },
  { words: 'app!=web', found: 0 },
  { words: 'app in (db, web) primary', found: 1 },
  { words: 'app notin (web)', found: 0 },
  { words: 'code=7', found: 1 },
  { words: '(exit', found: 1 },
  { words: 'primary', found: 1 },
  { words: 'app=web canary', found: 0 },
])('finds $found for "$words"', ({ words, found }) => {
  const fleet = new Fleet();
  fleet.apply(
    eventOf({
      address: '192.0.2.7',
      labels: { app: 'web' },
      tags: ['primary'],
      reason: '\u001b[31mcode=7\u001b[0m (exit 1)',
    }),
  );
  expect(fleet.find({ ...ALL, words })).toHaveLength(found);
});

it("keeps a workload that has changed its service when its old self's removal comes late", () => {
  const fleet = new Fleet();
  fleet.apply(eventOf({ uid: '1', service: 'old' }));
  fleet.apply(eventOf({ uid: '2', service: 'new' }));
  fleet.apply(eventOf({ uid: '1', service: 'old', state: 'removed' }));
  expect(fleet.all).toMatchObject([{ uid: '2', service: 'new' }]);
});
