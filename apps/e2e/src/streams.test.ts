import { eventWriter, range, revisionsIn, startProxy } from '@muster/testing';
import { beforeAll, expect, it } from 'vitest';
import { stopper } from './support/events.ts';
import { startFleet } from './support/fleet.ts';
import { Muster, MusterError } from './support/sdk.ts';

let fleet;
beforeAll(async () => {
  fleet = await startFleet({ services: ['gateway'] });
});

const rounds = (workloads, count) => range(1, count).flatMap(() => workloads);

/** A line for each update of a watch. */
function follow(options, url = fleet.url) {
  const lines = [];
  const stop = stopper();
  const done = (async () => {
    for await (const { type, event, gap, selected } of new Muster({ url }).watch({ ...options, signal: stop.signal })) {
      const words = [type, event && `${event.workload}@${event.revision}`, gap && 'gap', selected === false && 'out'];
      lines.push(words.filter(Boolean).join(' '));
    }
  })();
  return {
    stop,
    done,
    sees: (...want) =>
      expect
        .poll(() => lines)
        .toEqual(want)
        .then(() => lines.splice(0)),
  };
}

it('flags a gap in the history, and not the revisions that a filter skips', async () => {
  const write = await eventWriter(fleet, 'gaps');
  await write(['calm', 'busy', 'hidden'], { state: 'dead', labels: { app: 'a' } });
  const proxy = await startProxy(fleet);
  const watch = follow({ namespace: 'gaps', state: ['dead'], selector: 'app=a' }, proxy.url);
  await watch.sees('snapshot busy@1', 'snapshot calm@1', 'snapshot hidden@1', 'synced');
  await write(['calm', 'calm', 'calm']);
  await write('calm', { state: 'dead', labels: { app: 'a' } });
  await write('hidden', { state: 'dead' });
  await watch.sees('change calm@2 out', 'change calm@5', 'change hidden@2 out');

  proxy.cut();
  proxy.disconnect();
  await write(rounds(['busy'], 300));
  await write(rounds(['hidden'], 200));
  await write('hidden', { state: 'dead', labels: { app: 'a' } });
  proxy.heal();
  await watch.sees('disconnected', 'change busy@46 gap out', 'change hidden@203', 'synced');
  watch.stop.abort();
  await watch.done;
});

it('starts from a time or a duration', async () => {
  const write = await eventWriter(fleet, 'past');
  await write(['a', 'b']);
  const before = Date.now();
  await expect.poll(() => Date.now()).toBeGreaterThan(before);
  const since = new Date();
  await write(['a', 'a']);
  await follow({ namespace: 'past', since }).sees('change a@2', 'change a@3', 'synced');
  const now = follow({ namespace: 'past', since: '0s' });
  await now.sees('synced');
  await write('b');
  await now.sees('change b@2');

  const command = fleet.spawnMuster(['watch', '-n', 'past', '--since', '1h', '-o', 'json']);
  await expect
    .poll(() => revisionsIn(command.stdout.map((line) => JSON.parse(line))))
    .toEqual({ a: [1, 2, 3], b: [1, 2] });
});

it.each([
  { options: { state: 'sick' }, says: /^state: "sick" is not a state/ },
  { options: { service: '' }, says: /^service: is empty/ },
  { options: { servise: 'web' }, says: /^servise: is not an option/ },
  { options: { since: new Date(NaN) }, says: /^since: / },
])('refuses a watch with $options', async ({ options, says }) => {
  const error = await follow(options).done.catch((error) => error);
  expect(error).toBeInstanceOf(MusterError);
  expect(error).toMatchObject({ code: 'invalid', message: expect.stringMatching(says) });
});

it('starts a watch over when the store is lost, while a view holds what it knew until there is news', async () => {
  const fleet = await startFleet({ services: ['gateway'] });
  const routable = { routable: true, weight: 1, mesh: 'muster-system/default' };
  await (
    await eventWriter(fleet, 'lost')
  )(['a', 'b', 'c'], routable);
  const watch = follow({ namespace: 'lost' }, fleet.url);
  const view = await new Muster({ url: fleet.url }).viewService('web', { namespace: 'lost', signal: stopper().signal });
  await watch.sees('snapshot a@1', 'snapshot b@1', 'snapshot c@1', 'synced');

  await fleet.nats.restart({ wipe: true });
  await watch.sees('reset', 'synced');
  const write = await eventWriter(fleet, 'lost');
  await write('b', { state: 'unknown' });
  await write('c', { state: 'dead' });
  await watch.sees('change b@1', 'change c@1');
  await expect.poll(() => view.instances.map(({ workload }) => workload)).toEqual(['a', 'b']);
});
