import { Workload } from '@muster/contracts';
import { expect, it } from 'vitest';
import { evaluateWorkload } from './events.ts';

const STATUSES = { '+': 'passing', '-': 'failing', '!': 'warning' };

/** Plays steps such as `a+` (a passes), `a-` (fails), `a.` (falls silent), `a^` (is live) and `a~` (is retired). Gives the state after each. */
function play(probeFrom, live, steps) {
  const states = new Map([...live].map((name) => [name, 'live']));
  const locations = {
    get live() {
      return [...states.keys()].filter((name) => states.get(name) === 'live');
    },
    stateOf: (name) => states.get(name) ?? 'silent',
  };
  const workload = Workload.create({ spec: { service: 'db', probeFrom, checks: [{ name: 'up', role: 'readiness' }] } });
  let event;
  const seen = steps.split(' ').map(([location, sign]) => {
    const status = STATUSES[sign];
    if (!status) states.set(location, { '.': 'silent', '^': 'live', '~': 'retired' }[sign]);
    const probed = status && { location, results: [{ name: 'up', status, message: 'refused' }] };
    event = evaluateWorkload({ workload, link: { state: 'none' }, mesh: '', locations, probed }, event, '');
    return event.state;
  });
  return { event, states: seen.join(' ') };
}

const three = { locations: ['a', 'b', 'c'] };

it.each([
  {
    name: 'most must see it fail',
    steps: 'a+ b+ c+ a- b- a+ b+',
    want: 'healthy healthy healthy degraded unready degraded healthy',
  },
  { name: 'a dead one is never routable', steps: 'a- b- c-', want: 'starting unready unready' },
  { name: 'a warning degrades', steps: 'a+ b!', want: 'healthy degraded' },
  { name: 'a quorum of one', probeFrom: { ...three, quorum: 1 }, steps: 'a+ b-', want: 'healthy unready' },
  { name: 'a silent location has no vote', steps: 'a+ b+ c- c. b-', want: 'healthy healthy degraded healthy degraded' },
  { name: 'too few make it unknown', steps: 'a- b- c+ a. b.', want: 'starting unready unready degraded unknown' },
  {
    name: 'one that returns must report first',
    steps: 'a+ b+ b. c. b^ b+',
    want: 'healthy healthy healthy unknown unknown healthy',
  },
  {
    name: 'a new location changes nothing',
    probeFrom: {},
    live: 'a',
    steps: 'a+ b^ b+',
    want: 'healthy healthy healthy',
  },
  { name: 'nor does it for a dead one', probeFrom: {}, live: 'a', steps: 'a- b^ b-', want: 'unready unready unready' },
  {
    name: 'a location counts until it is retired',
    probeFrom: {},
    live: 'ab',
    steps: 'a+ b+ b. b~',
    want: 'healthy healthy unknown healthy',
  },
  { name: 'no prober at all', probeFrom: {}, live: '', steps: 'a.', want: 'unknown' },
])('$name', ({ probeFrom = three, live = 'abc', steps, want }) => {
  expect(play(probeFrom, live, steps).states).toBe(want);
});

it('names the locations, and can fail open while too few are left', () => {
  expect(play(three, 'abc', 'a+ b- c-').event.reason).toBe('up: from b, c: refused');
  expect(play(three, 'abc', 'a+ b. c.').event).toMatchObject({
    lastReportedState: 'healthy',
    reason: 'it needs 2 locations, and no prober reports from b, c',
  });
});
