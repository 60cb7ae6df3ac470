import { HealthEvent } from '@muster/contracts';
import { expect, it } from 'vitest';
import { routeTraffic } from './routing.ts';

const mesh = 'muster-system/default';
const up = { state: 'healthy', routable: true };
const silent = { state: 'unknown', lastReportedState: 'healthy' };
const tagged = { tags: ['primary'] };

it.each([
  ['the routable', { a: up, b: { state: 'unready' }, c: silent }, undefined, 'a'],
  ['none outside the mesh', { a: { ...up, mesh: '' }, b: { ...up, mesh: 'other/mesh' } }, undefined, ''],
  ['none of weight 0', { a: { ...up, weight: 0 }, b: up }, undefined, 'b'],
  ['those with the tag', { a: up, b: { ...up, ...tagged } }, 'primary', 'b'],
  ['the silent, when none is routable', { a: silent, b: { ...up, weight: 0 } }, undefined, 'a'],
  ['no silent one that last failed', { a: { ...silent, lastReportedState: 'unready' } }, undefined, ''],
  ['no silent one that never reported', { a: { state: 'unknown' } }, undefined, ''],
  ['no silent one that must not fail open', { a: { ...silent, failOpen: false } }, undefined, ''],
  ['no silent one by tag', { a: { ...silent, ...tagged } }, 'primary', ''],
  ['none under maintenance', { a: { ...silent, state: 'maintenance' } }, undefined, ''],
])('traffic goes to %s', (_, given, tag, want) => {
  const instances = Object.entries(given).map(([workload, fields]) =>
    HealthEvent.create({ workload, mesh, weight: 1, failOpen: true, ...fields }),
  );
  const { chosen, isFailingOpen } = routeTraffic(instances, { mesh, tag });
  expect(chosen.map(({ workload }) => workload).join()).toBe(want);
  expect(isFailingOpen).toBe(given[want] === silent);
});
