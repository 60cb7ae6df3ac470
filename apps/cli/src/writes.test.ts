import { setImmediate as nextTurn } from 'node:timers/promises';
import { MusterError } from '@muster/contracts/core';
import { expect, it } from 'vitest';
import { attemptEach } from './writes.ts';

const numbers = Array.from({ length: 200 }, (_, index) => index);

it('runs several at a time, gives the results in order, and goes on after a refusal', async () => {
  let running = 0;
  let most = 0;
  const attempts = attemptEach(numbers, async (number) => {
    most = Math.max(most, ++running);
    for (let mutex = number % 5; mutex >= 0; mutex--) await nextTurn();
    running--;
    if (number === 7) throw new MusterError('conflict', 'refused');
    return number;
  });
  const seen = [];
  for await (const attempt of attempts) seen.push('result' in attempt ? attempt.result : attempt.error.message);
  expect(seen).toEqual(numbers.map((number) => (number === 7 ? 'refused' : number)));
  expect(most).toBe(64);
});

it('starts no more once Muster is unavailable, but gives all that succeeded', async () => {
  const done: number[] = [];
  const seen: number[] = [];
  const attempts = attemptEach(numbers, async (number) => {
    await nextTurn();
    if (number === 40) throw new MusterError('unavailable', 'gone');
    done.push(number);
  });
  await expect(async () => {
    for await (const { item } of attempts) seen.push(item);
  }).rejects.toThrow('gone');
  expect(seen).toEqual(done);
  expect(done.length).toBeLessThan(112);
});
