import { expect, it } from 'vitest';
import { differencesOf } from './differences.ts';

const [a, b] = [
  { name: 'a', ttl: '1s' },
  { name: 'b', ttl: '2s' },
];

it.each([
  [{ ports: { http: 80 } }, { ports: { http: 80 } }, []],
  [
    { ports: { http: 80 } },
    { ports: { http: 81, 'a.b': 1 } },
    [
      ['spec.ports.http', 80, 81],
      ['spec.ports["a.b"]', undefined, 1],
    ],
  ],
  [{ tags: ['a'] }, { tags: ['a', 'b'] }, [['spec.tags', ['a'], ['a', 'b']]]],
  [
    { checks: [a, b] },
    { checks: [{ ...b, ttl: '3s' }] },
    [
      ['spec.checks[a].name', 'a', undefined],
      ['spec.checks[a].ttl', '1s', undefined],
      ['spec.checks[b].ttl', '2s', '3s'],
    ],
  ],
  [{ checks: [a, b] }, { checks: [b, a] }, [['spec.checks', [a, b], [b, a]]]],
  [{}, { selector: {} }, [['spec.selector', undefined, {}]]],
])('from %j to %j', (before, after, differences) => {
  const found = differencesOf({ metadata: { resourceVersion: '1' }, spec: before }, { metadata: {}, spec: after });
  expect(found.map(Object.values)).toEqual(differences);
});
