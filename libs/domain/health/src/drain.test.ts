import { expect, it } from 'vitest';
import { evaluateDrain } from './drain.ts';

const router = { service: 'router', replica: 'a', epoch: 'e', position: 7, connections: [] };
const to = (workload) => ({ connections: [{ namespace: 'shop', workload, count: 2 }] });

it.each([
  ['maintenance', {}, []],
  ['healthy', {}, ['web-1 to enter it']],
  ['maintenance', { position: 6 }, ['router a to take it up']],
  ['maintenance', { epoch: 'before a restore', position: 90 }, ['router a to take it up']],
  ['maintenance', to('web-1'), ['2 connections of router a to end']],
  ['maintenance', to('web-2'), []],
])('with the state %s and a router at %j, waits for %j', (state, own, missing) => {
  const selected = [{ namespace: 'shop', workload: 'web-1', state }];
  expect(evaluateDrain({ selected, epoch: 'e', sequence: 7, outputs: [{ ...router, ...own }] })).toEqual(missing);
});
