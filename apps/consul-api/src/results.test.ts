import { MINUTE } from '@muster/contracts/core';
import { readTarget } from '@muster/domain/consul/api';
import { Emitter } from '@muster/platform/runtime';
import { fakeClock, testContext } from '@muster/testing';
import { expect, it } from 'vitest';
import { Results } from './results.ts';

function open() {
  const clock = fakeClock();
  const fleet = { changes: new Emitter(), catalogOf: () => ({ instancesOf: () => [] }), indexOf: () => 1 };
  const results = new Results(testContext('consul-api', clock), fleet);
  const ask = (service) => results.get('default', readTarget(`/v1/health/service/${service}`));
  async function wait(service) {
    const result = await ask(service);
    result.waiters.add({ index: result.index, wake: () => undefined });
    return result;
  }
  return { clock, ask, wait };
}

it('forgets an answer after a whole minute in which nobody asked or waited for it', async () => {
  const { clock, ask, wait } = open();
  const [forgotten, used, awaited] = [await ask('forgotten'), await ask('used'), await wait('awaited')];
  await clock.advance(MINUTE);
  await ask('used');
  await clock.advance(MINUTE);
  expect(await ask('forgotten')).not.toBe(forgotten);
  expect(await ask('used')).toBe(used);
  expect(await ask('awaited')).toBe(awaited);
});

it('drops the oldest answers of a client that asks for ever new names, but none that is waited for', async () => {
  const { ask, wait } = open();
  const awaited = await wait('awaited');
  const all = [];
  for (let index = 0; index < 13_000; index++) all.push(await ask(`s-${index}`));
  expect(await ask('awaited')).toBe(awaited);
  expect(await ask('s-4000')).toBe(all[4000]);
  expect(await ask('s-0')).not.toBe(all[0]);
});
