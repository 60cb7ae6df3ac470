import { fakeClock } from '@muster/testing';
import { expect, it } from 'vitest';
import { Reason } from './reason.ts';

const letters = (number) => [...String(number * 7919)].map((digit) => 'ghijklmnop'[digit]).join('');
const uuid = (number) => `${(number * 7919).toString(16)}-abcd-4def-beef`;

/** What is told, and in which second, while a check says `say(second)` once a period. */
async function told(say, periodSeconds, forSeconds = 300) {
  const clock = fakeClock();
  const changes = [];
  const reason = new Reason(clock, say(0), (message) => changes.push({ at: clock.monotonic() / 1000, message }));
  for (let second = periodSeconds; second <= forSeconds; second += periodSeconds) {
    await clock.advance(periodSeconds * 1000);
    reason.hear(say(second));
  }
  await clock.advance(10_000);
  return changes;
}

const atEachPace = (rows) => rows.flatMap((row) => [1, 10].map((period) => ({ ...row, period })));

it.each(
  atEachPace([
    { name: 'another cause', before: () => 'connection refused', after: () => 'HTTP 503: full', want: /503: full/ },
    { name: 'another number', before: () => '1 disk left', after: () => '0 disk left', want: /0 disk/ },
    { name: 'another status', before: (n) => `HTTP 503: #${n}`, after: (n) => `HTTP 500: #${n}`, want: /HTTP 500/ },
    { name: 'fewer words', before: (n) => `db, cache down ${n}`, after: (n) => `cache down ${n}`, want: /^cache/ },
    {
      name: 'another cause beside an id of letters',
      before: (n) => `{"error":"full","id":"${letters(n)}"}`,
      after: (n) => `{"error":"locked","id":"${letters(n)}"}`,
      want: /locked/,
    },
  ]),
)('tells $name within 30 s, at a period of $period s', async ({ before, after, want, period }) => {
  const changes = await told((second) => (second <= 100 ? before : after)(second), period);
  const late = changes.filter(({ at }) => at > 100);
  expect(late.find(({ message }) => want.test(message)).at).toBeLessThanOrEqual(130);
  expect(late.length).toBeLessThanOrEqual(2);
});

it.each(
  atEachPace([
    { name: 'a counter', say: (n) => `HTTP 503: try ${n}`, most: 0 },
    { name: 'a time', say: (n) => `down at ${new Date(n * 1000).toISOString()}`, most: 0 },
    { name: 'a UUID', say: (n) => `request ${uuid(n)} failed`, most: 0 },
    { name: 'an uptime', say: (n) => `up for ${Math.floor(n / 60)}m ${n % 60}s`, most: 3 },
    { name: 'an id of letters', say: (n) => `request ${letters(n + 1)} failed`, most: 3 },
  ]),
)('tells $name at most $most times, at a period of $period s', async ({ say, most, period }) => {
  expect((await told(say, period)).length).toBeLessThanOrEqual(most);
});

it('tells a message that is said only once', async () => {
  expect(await told((second) => (second === 0 ? 'disk full' : 'no route'), 2, 2)).toEqual([
    { at: 10, message: 'no route' },
  ]);
});
