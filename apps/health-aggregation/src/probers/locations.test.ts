import { testContext } from '@muster/testing';
import { expect, it } from 'vitest';
import { ProberLocations } from './locations.ts';

it('refuses one prober too many in a location', () => {
  const locations = new ProberLocations(testContext().scope, () => 0);
  for (let replica = 0; replica < 256; replica++) locations.hear('paris', String(replica));
  expect(() => locations.hear('paris', 'another')).toThrow('has 256 probers, which is the most');
});
