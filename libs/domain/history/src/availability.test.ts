import { DAY, HOUR, MINUTE, SECOND } from '@muster/contracts/core';
import { Uptime } from '@muster/contracts';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Availability, extendCoverage, recordUptime } from './index.ts';

const START = Date.UTC(2030, 0, 1);
const WEB = { namespace: 'shop', service: 'web' };
const at = (minute) => START + minute * MINUTE;

/** `history` is as in "up@0 down@10". Muster watched in the stretches of `watched`, and it is now minute 100. */
function reportOf(history, { watched = [[0, 100]], asked = [0, Infinity], objective = undefined } = {}) {
  const changes = history.split(' ').map((change) => change.split('@'));
  const uptime = changes.reduce((record, [state, minute]) => recordUptime(record, WEB, state, at(minute)), undefined);
  const coverage = watched.reduce((record, [from, to]) => extendCoverage(record, at(from), at(to)), undefined);
  return uptime && new Availability(coverage, at(100)).of(uptime, { from: at(asked[0]), to: at(asked[1]) }, objective);
}

it.each([
  // The minutes that it was up, down and unknown, the outages, and the mean minutes to recover.
  ['never down', 'up@0', {}, [100, 0, 0, 0, undefined]],
  ['two outages', 'up@0 down@10 up@12 down@50 up@58', {}, [90, 10, 0, 2, 5]],
  ['an outage that lasts', 'up@0 down@10 up@12 down@80', {}, [78, 22, 0, 2, 2]],
  ['the same state twice', 'up@0 down@10 down@11 up@12 up@13', {}, [98, 2, 0, 1, 2]],
  ['the time before it was first up', 'down@0 up@40', {}, [60, 0, 0, 0, undefined]],
  ['a period that cuts an outage', 'up@0 down@10 up@30', { asked: [20, 60] }, [30, 10, 0, 1, 20]],
  ['a period that ends in an outage', 'up@0 down@10 up@30', { asked: [0, 20] }, [10, 10, 0, 1, undefined]],
  ['a lost bridge', 'up@0 unknown@10 up@30', {}, [80, 0, 20, 0, undefined]],
  ['a time without the service', 'up@0 absent@10 up@70', {}, [40, 0, 0, 0, undefined]],
  [
    'a restart of Muster',
    'up@0',
    {
      watched: [
        [0, 40],
        [45, 100],
      ],
    },
    [95, 0, 5, 0, undefined],
  ],
  [
    'a restart during an outage',
    'up@0 down@30 up@50',
    {
      watched: [
        [0, 40],
        [45, 100],
      ],
    },
    [80, 15, 5, 1, 15],
  ],
  [
    'a restore of a backup from minute 20',
    'up@0 down@15 up@90',
    {
      watched: [
        [0, 20],
        [90, 100],
      ],
    },
    [25, 5, 70, 1, 5],
  ],
  ['a Muster that is still down', 'up@0', { watched: [[0, 60]] }, [60, 0, 40, 0, undefined]],
  ['a new leader whose clock is behind', 'up@0 down@20 up@19', {}, [100, 0, 0, 0, undefined]],
])('counts %s', (_, history, options, [up, down, unknown, outages, recovery]) => {
  expect(reportOf(history, options)).toMatchObject({
    availability: up / (up + down),
    upSeconds: 60 * up,
    downSeconds: 60 * down,
    unknownSeconds: 60 * unknown,
    outages,
    meanRecoverySeconds: recovery && 60 * recovery,
  });
});

it.each([
  { history: 'up@0 down@10 up@14', minutes: 6 },
  { history: 'up@0 down@10 up@35', minutes: -15 },
  { history: 'up@0 down@10 up@14 unknown@50', minutes: 1 },
])('leaves $minutes minutes of a budget of 10% after $history', ({ history, minutes }) => {
  expect(reportOf(history, { objective: 0.9 }).budgetLeftSeconds).toBe(60 * minutes);
});

it('gives no share without known time, and no report for a time without the service', () => {
  expect(reportOf('up@0', { watched: [[0, 10]], asked: [20, 30] })).toMatchObject({
    availability: undefined,
    unknownSeconds: 600,
  });
  expect(reportOf('up@50', { asked: [0, 40] })).toBeUndefined();
  expect(reportOf('up@0 absent@10', { asked: [20, 40] })).toBeUndefined();
});

it('keeps the number and the time of any outages in a bounded record', () => {
  const outage = fc.tuple(fc.integer({ min: SECOND, max: 4 * HOUR }), fc.integer({ min: 1, max: HOUR }));
  fc.assert(
    fc.property(fc.array(outage, { minLength: 600, maxLength: 900 }), (outages) => {
      let [now, uptime] = [START, recordUptime(undefined, WEB, 'up', START)];
      for (const [upMs, downMs] of outages) {
        uptime = recordUptime(uptime, WEB, 'down', (now += upMs));
        uptime = recordUptime(uptime, WEB, 'up', (now += downMs));
      }
      const report = new Availability({ until: now, gaps: [] }, now).of(uptime, { from: 0, to: Infinity });
      expect(report.outages).toBe(outages.length);
      expect(report.downSeconds).toBeCloseTo(outages.reduce((sum, [, ms]) => sum + ms, 0) / SECOND);
      expect(uptime.outages).toHaveLength(500);
      expect(Uptime.encode(uptime).length).toBeLessThan(13_000);
    }),
    { seed: 1, numRuns: 5 },
  );
});

it('forgets an outage, and then a service that has gone, after 13 months', () => {
  const after = (...changes) =>
    changes.reduce((record, [state, day]) => recordUptime(record, WEB, state, START + day * DAY), undefined);
  expect(after(['up', 0], ['down', 1], ['up', 2], ['up', 398]).outages).toHaveLength(1);
  expect(after(['up', 0], ['down', 1], ['up', 2], ['up', 400]).outages).toEqual([]);
  expect(after(['up', 0], ['absent', 1], ['absent', 397])).toBeDefined();
  expect(after(['up', 0], ['absent', 1], ['absent', 399])).toBeUndefined();
});
