import { instanceEvent } from '@muster/testing';
import { expect, it } from 'vitest';
import { assign } from './assignment.ts';

const NOWHERE = { region: '', zone: '' };
const at = (locality) => ({ locality });
const LOST = { state: 'unknown', routable: false, failOpen: true, lastReportedState: 'healthy' };

/** For each group: its priority, its weight, and its endpoints. */
const show = (instances, client = NOWHERE) =>
  assign(
    instances.map((own, index) => instanceEvent('web', `w-${index}`, { address: `192.0.2.${index}`, ...own })),
    'muster-system/default',
    client,
  ).map(({ priority, weight, endpoints }) =>
    [
      priority,
      weight,
      ...endpoints.map(({ addresses, port }) => `${addresses.join('+').replace('192.0.2', '')}:${port}`),
    ].join(' '),
  );

it.each([
  [
    'the port named grpc, else the only one',
    [{ ports: { a: 1, grpc: 2 } }, { ports: { a: 3 } }, { ports: { a: 4, b: 5 } }],
    ['0 2 .0:2 .1:3'],
  ],
  ['only those that get traffic', [{}, { state: 'unready', routable: false }, { weight: 0 }, LOST], ['0 1 .0:8080']],
  ['the silent ones when none that it can reach is left', [LOST, { address: 'unix:///a' }], ['0 1 .0:8080']],
  ['a locality for each weight', [{ weight: 3 }, {}, { weight: 3 }], ['0 6 .0:8080 .2:8080', '0 1 .1:8080']],
  ['one endpoint for two instances at one address', [{ address: '::1' }, { address: '0:0::1' }], ['0 2 ::1:8080']],
  ['both addresses of a dual-stack instance', [{ secondaryAddress: '::1' }], ['0 1 .0+::1:8080']],
  ['weights that fit', [{ weight: 2 ** 32 - 1 }, { weight: 2 ** 32 - 1 }], [`0 ${2 ** 31} .0:8080 .1:8080`]],
])('gives %s', (_, instances, want) => {
  expect(show(instances)).toEqual(want);
});

it.each([
  [{ region: 'eu', zone: 'b' }, [1, 0, 2]],
  [{ region: 'eu', zone: 'c' }, [0, 0, 1]],
  [{ region: 'eu', zone: '' }, [0, 0, 1]],
  [{ region: 'asia', zone: 'a' }, [0, 0, 0]],
  [NOWHERE, [0, 0, 0]],
])('gives a client in %j the priorities %j, with no gap', (client, want) => {
  expect(show(['eu/a', 'eu/b/rack', 'us/a'].map(at), client).map((line) => parseInt(line))).toEqual(want);
});
