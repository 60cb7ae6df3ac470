import { ProbeTarget } from '@muster/contracts';
import { MINUTE, SECOND } from '@muster/contracts/core';
import { fakeClock, testContext } from '@muster/testing';
import { expect, it } from 'vitest';
import { Targets } from './targets.ts';

/** The guard refuses every address, so each probe fails without a connection. */
function open() {
  const clock = fakeClock();
  const probed = [];
  const targets = new Targets(testContext('prober', clock).scope, (ip) => (probed.push(ip), 'it is not allowed'));
  const news = () =>
    targets.takeNews().map(({ name, results }) => `${name}: ${results.map((each) => each.name).join()}`);
  return { clock, probed, targets, news };
}

const target = (host, generation = 1, check = 'up') =>
  ProbeTarget.create({
    ...{ namespace: 'default', name: `t-${host}`, uid: `uid-${host}`, generation, address: `127.0.0.${host}` },
    checks: [
      {
        ...{ name: check, role: 'readiness', dialect: 'kubelet', tcpSocket: { port: '80' } },
        ...{ periodSeconds: 10, timeoutSeconds: 1, successThreshold: 1, failureThreshold: 1 },
      },
    ],
  });

it('starts many new targets ten at a time', async () => {
  const { clock, probed, targets } = open();
  targets.replace(
    0,
    Array.from({ length: 25 }, (_, index) => target(index + 1)),
  );
  const started = [];
  await clock.advance(5);
  for (let round = 0; round < 3; round++) started.push(await clock.advance(10).then(() => new Set(probed).size));
  expect(started).toEqual([10, 20, 25]);
});

it('reports a target anew after an edit, and not for a list that repeats it', async () => {
  const { clock, targets, news } = open();
  targets.replace(0, [target(1), target(2)]);
  await clock.advance(SECOND);
  expect(news()).toEqual(['t-1: up', 't-2: up']);
  targets.replace(0, [target(1), target(2, 2, 'renamed')]);
  await clock.advance(SECOND);
  expect(news()).toEqual(['t-2: renamed']);
});

it("neither probes nor reports what has left its shard, and leaves other shards' targets be", async () => {
  const { clock, probed, targets, news } = open();
  targets.replace(0, [target(1)]);
  targets.replace(1, [target(2)]);
  await clock.advance(SECOND);
  targets.replace(0, []);
  probed.length = 0;
  await clock.advance(MINUTE);
  expect([targets.size, new Set(probed), news()]).toEqual([1, new Set(['127.0.0.2']), ['t-2: up']]);
});
