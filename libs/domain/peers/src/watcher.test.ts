import { expect, it } from 'vitest';
import { Watcher } from './watcher.ts';

const always = () => true;
const never = () => false;
const until = (end) => (now) => now < end;

/** Runs a watcher of the peers a and b. Each says when its pings arrive, and when its kernel answers. */
function watch({ a, b = {}, isRunning = always, endAt = 5000 }) {
  const peers = { a: { pings: always, answers: always, ...a }, b: { pings: always, answers: always, ...b } };
  const watcher = new Watcher();
  watcher.assign(['a', 'b'], 7);
  const seen = { suspectedAt: undefined, pings: 0, asks: 0 };
  for (let now = 0, wakeAt = 0; now < endAt; now += 10) {
    if (!isRunning(now)) continue;
    if (now >= wakeAt) {
      const step = watcher.step(now);
      wakeAt = step.wakeAt;
      seen.pings += Number(step.ping.includes('a'));
      seen.asks += Number(step.ask.includes('a'));
      for (const peer of step.ask) if (peers[peer].answers(now)) watcher.takeAnswer(peer, now, now);
    }
    for (const [peer, { pings }] of Object.entries(peers)) if (now % 200 === 50 && pings(now)) watcher.hear(peer, now);
    if (watcher.view.suspected & 1) seen.suspectedAt ??= now;
  }
  return { ...seen, ...watcher.view };
}

const diesAt = (time) => ({ pings: until(time), answers: until(time) });

it.each([
  { name: 'asks a live peer once', a: {}, want: { suspectedAt: undefined, reached: 3, asks: 1, pings: 25 } },
  {
    name: 'suspects a dead one 700 ms after its last ping',
    a: diesAt(2100),
    want: { suspectedAt: 2750, suspected: 1 },
  },
  { name: 'does not suspect one whose agent is gone', a: { pings: until(2100) }, want: { suspectedAt: undefined } },
  {
    name: 'is slower once that host dies too',
    a: { pings: until(2100), answers: until(3000) },
    want: { suspectedAt: 3850 },
  },
  {
    name: 'takes a suspicion back when the kernel answers',
    a: { pings: until(2100), answers: (now) => now < 2100 || now > 3000 },
    want: { suspectedAt: 2750, suspected: 0 },
  },
  {
    name: 'only pings, and slowly, one that it has never heard',
    a: { pings: never },
    want: { reached: 2, asks: 0, pings: 3 },
  },
  {
    name: 'does not count on one behind a firewall for TCP',
    a: { pings: until(2100), answers: never },
    want: { suspectedAt: undefined, reached: 2 },
  },
  {
    name: 'stops counting on one whose firewall has closed since',
    a: { pings: until(45_000), answers: until(1000) },
    endAt: 50_000,
    want: { suspectedAt: undefined, reached: 2 },
  },
  {
    name: 'says nothing when it has lost all its peers',
    a: diesAt(2100),
    b: diesAt(2300),
    want: { suspectedAt: undefined },
  },
  {
    name: 'starts afresh after a stall of its own',
    a: diesAt(2100),
    isRunning: (now) => now < 2700 || now >= 4000,
    want: { suspectedAt: 4700 },
  },
])('a watcher $name', ({ want, ...scene }) => {
  expect(watch(scene)).toMatchObject(want);
});
