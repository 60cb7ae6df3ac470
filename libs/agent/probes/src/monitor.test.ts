import { Check } from '@muster/contracts';
import { fakeClock } from '@muster/testing';
import { beforeEach, describe, expect, it } from 'vitest';
import { Monitor } from './monitor.ts';

let clock;
beforeEach(() => void (clock = fakeClock()));

const pass = (ms) => clock.advance(ms);
const passing = { status: 'passing', message: '' };

/** A monitor whose checks are functions that answer with `app[NAME]`, after `app.takesMs`. */
function start(checks, saved?) {
  const begin = clock.monotonic();
  const app = { takesMs: 0, message: '' };
  const runs = {};
  const changes = [];
  const probeFor = (name) => async () => {
    (runs[name] ??= []).push(clock.monotonic() - begin);
    if (app.takesMs > 0) await new Promise((resolve) => clock.after(app.takesMs, resolve));
    if (app[name] instanceof Error) throw app[name];
    return { status: app[name] ?? 'passing', message: app.message };
  };
  const probes = new Map(['boot', 'alive', 'ready'].map((name) => [name, probeFor(name)]));
  const monitor = new Monitor({ clock, saved, onChange: ({ name, status }) => changes.push(`${name} ${status}`) });
  const update = (drafts) => {
    const created = drafts.map((draft) => Check.create({ periodSeconds: 1, ...draft }));
    monitor.update({ address: '', ports: {}, checks: created, probes });
  };
  update(checks);
  return { monitor, app, runs, changes, update };
}

it('confirms a change at the pace of retrySeconds, and then slows down again', async () => {
  const { app, runs, changes } = start([{ name: 'ready', periodSeconds: 10, retrySeconds: 1 }]);
  await pass(5000);
  app.ready = 'failing';
  await pass(20_000);
  expect([runs.ready, changes]).toEqual([
    [0, 10_000, 11_000, 12_000, 22_000],
    ['ready passing', 'ready failing'],
  ]);
});

describe('in the dialect consul', () => {
  it('the period counts from the end of a run', async () => {
    const { app, runs } = start([{ name: 'ready', dialect: 'consul' }]);
    app.takesMs = 300;
    await pass(2700);
    expect(runs.ready).toEqual([0, 1300, 2600]);
  });

  it('a new check passes only after its successes in a row', async () => {
    const { changes } = start([{ name: 'ready', dialect: 'consul', successThreshold: 3 }]);
    await pass(1999);
    expect(changes).toEqual([]);
    await pass(1);
    expect(changes).toEqual(['ready passing']);
  });

  it('an initial status holds until a threshold is met', async () => {
    const consul = { initialStatus: 'passing' };
    const { app, changes } = start([{ name: 'ready', dialect: 'consul', failureThreshold: 2, consul }]);
    app.ready = 'failing';
    await pass(999);
    expect(changes).toEqual(['ready passing']);
    await pass(1);
    expect(changes).toEqual(['ready passing', 'ready failing']);
  });

  it('an initial status gives way to a saved verdict, and expires with a ttl', async () => {
    const checks = ['old', 'new'].map((name) => ({ name, ttl: '1s', consul: { initialStatus: 'passing' } }));
    const { changes } = start(checks, [{ name: 'old', verdict: { status: 'failing', message: '' }, ageMs: 0 }]);
    await pass(1000);
    expect(changes).toEqual(['new passing', 'old failing', 'new failing']);
  });
});

describe('the schedule', () => {
  it('starts when the initial delay ends, however long the period', async () => {
    const { runs } = start([{ name: 'ready', initialDelaySeconds: 5, periodSeconds: 600 }]);
    await pass(606_000);
    expect(runs.ready).toEqual([5000, 605_000]);
  });

  it('waits out a delay that is longer than a timer can be', async () => {
    const { runs } = start([{ name: 'ready', initialDelaySeconds: 3e6, periodSeconds: 3e6 }]);
    await pass(3e9);
    expect(runs.ready).toEqual([3e9]);
  });

  it('keeps a fixed rate', async () => {
    const { app, runs } = start([{ name: 'ready' }]);
    app.takesMs = 300;
    await pass(2500);
    expect(runs.ready).toEqual([0, 1000, 2000]);
  });

  it('never overlaps runs, and lets those who ask meanwhile share the next', async () => {
    const { monitor, app, runs } = start([{ name: 'ready', periodSeconds: 1, timeoutSeconds: 5 }]);
    app.takesMs = 2500;
    await pass(100);
    const asked = Promise.all([monitor.runNow(), monitor.runNow('ready')]);
    await pass(4950);
    expect(await asked).toEqual([[{ name: 'ready', ...passing }], [{ name: 'ready', ...passing }]]);
    expect(runs.ready).toEqual([0, 2500, 5000]);
  });

  it('ends with stop, and a run that is cut short counts for nothing', async () => {
    const { monitor, app, runs, changes } = start([{ name: 'ready', failureThreshold: 1 }]);
    app.takesMs = 500;
    await pass(100);
    monitor.stop();
    await pass(5000);
    expect([runs.ready, changes]).toEqual([[0], []]);
  });
});

describe('verdicts', () => {
  it('come with the threshold, and other words wait their turn', async () => {
    const { monitor, app, changes } = start([{ name: 'ready', failureThreshold: 2 }]);
    Object.assign(app, { ready: 'failing', message: 'first' });
    await pass(500);
    expect(monitor.results()).toEqual([]);
    await pass(1000);
    app.message = 'second';
    await pass(5000);
    expect(changes).toEqual(['ready failing']);
    expect(monitor.results()).toEqual([{ name: 'ready', status: 'failing', message: 'first' }]);
  });

  it('take an error for a failure', async () => {
    const { monitor, app } = start([{ name: 'alive', role: 'liveness' }]);
    app.alive = new Error('no database');
    await pass(2500);
    expect(monitor.results()).toEqual([{ name: 'alive', status: 'failing', message: 'no database' }]);
  });

  it.each([
    { name: 'errors', fault: { ready: new Error('cannot start') } },
    { name: 'timeouts', fault: { takesMs: 60_000 } },
  ])('hold against $name until the threshold, and no longer', async ({ fault }) => {
    const { app, changes } = start([{ name: 'ready', timeoutSeconds: 0.2, failureThreshold: 3 }]);
    await pass(500);
    Object.assign(app, fault);
    await pass(2000);
    expect(changes).toEqual(['ready passing']);
    await pass(1000);
    expect(changes).toEqual(['ready passing', 'ready failing']);
  });

  it('count a run on demand, but not during the initial delay', async () => {
    const { monitor, app, changes } = start([{ name: 'ready', initialDelaySeconds: 5, failureThreshold: 1 }]);
    app.ready = 'failing';
    expect(await monitor.runNow()).toMatchObject([{ status: 'failing' }]);
    expect(changes).toEqual([]);
    await pass(5500);
    app.ready = 'passing';
    await monitor.runNow();
    expect(changes).toEqual(['ready failing', 'ready passing']);
  });

  it('hold through an edit until the new definition has run', async () => {
    const { monitor, app, runs, update } = start([{ name: 'ready' }, { name: 'alive' }]);
    await pass(500);
    app.ready = 'failing';
    update([{ name: 'ready', failureThreshold: 1 }]);
    expect(monitor.results()).toEqual([{ name: 'ready', ...passing }]);
    await pass(2000);
    expect(monitor.results()).toMatchObject([{ name: 'ready', status: 'failing' }]);
    expect(runs.alive).toEqual([0]);
  });

  it('are not disturbed by the same plan again', async () => {
    const { runs, update } = start([{ name: 'ready' }]);
    await pass(500);
    update([{ name: 'ready' }]);
    await pass(1000);
    expect(runs.ready).toEqual([0, 1000]);
  });
});

describe('a startup check', () => {
  const checks = [{ name: 'boot', role: 'startup' }, { name: 'alive', role: 'liveness' }, { name: 'ready' }];

  it('holds the others back, fails after its tries, recovers, and then never runs again', async () => {
    const { monitor, app, runs, changes } = start(checks);
    app.boot = 'failing';
    await pass(1500);
    expect(changes).toEqual([]);
    expect(await monitor.runNow('ready')).toMatchObject([{ status: 'pending' }]);
    await pass(2000);
    expect([changes, Object.keys(runs)]).toEqual([['boot failing'], ['boot']]);

    app.boot = 'passing';
    await pass(5000);
    await monitor.runNow();
    expect(changes).toEqual(['boot failing', 'boot passing', 'alive passing', 'ready passing']);
    expect(runs.boot).toHaveLength(5);
  });

  it('stays passed across a restart, however long ago it ran', async () => {
    const first = start(checks);
    await pass(600_000);
    const { runs } = start(checks, first.monitor.save());
    await pass(500);
    expect(Object.keys(runs)).toEqual(['alive', 'ready']);
  });

  it('runs again after a restart of the workload, which ends all verdicts but that of a job', async () => {
    const { monitor, app, runs, changes } = start([...checks, { name: 'backup', ttl: '1h' }]);
    monitor.setTtl({ name: 'backup', ...passing });
    await pass(500);
    Object.assign(app, { boot: 'failing', alive: 'failing' });
    changes.length = 0;
    monitor.startAnew();
    await pass(1500);
    expect(changes).toEqual(['boot pending', 'alive pending', 'ready pending']);
    expect(runs.alive).toHaveLength(1);
    Object.assign(app, { boot: 'passing', alive: 'passing' });
    await pass(1000);
    expect(monitor.results().map(({ status }) => status)).toEqual(Array(4).fill('passing'));
  });

  it('may be an initial delay, which a restart of the workload begins again', async () => {
    const { monitor, runs, changes } = start([
      { name: 'alive', role: 'liveness', initialDelaySeconds: 5, periodSeconds: 60 },
      { name: 'ready', periodSeconds: 60 },
    ]);
    await pass(10_000);
    monitor.startAnew();
    await pass(10_000);
    expect(runs).toEqual({ alive: [5000, 15_000], ready: [0, 10_000] });
    expect(changes).toEqual(['ready passing', 'alive passing', 'alive pending', 'alive passing']);
  });

  it("keeps a ttl check's time from running", async () => {
    const { app, changes } = start([
      { ...checks[0], failureThreshold: 99 },
      { name: 'beat', ttl: '5s' },
    ]);
    app.boot = 'failing';
    await pass(9500);
    app.boot = 'passing';
    await pass(5000);
    expect(changes).toEqual(['boot passing']);
    await pass(500);
    expect(changes).toEqual(['boot passing', 'beat failing']);
  });
});

describe('a ttl check', () => {
  const checks = [{ name: 'beat', ttl: '10s' }, { name: 'ready' }];

  it('takes each result at once, and expires counting from the last', async () => {
    const { monitor } = start([checks[0]]);
    monitor.setTtl({ name: 'beat', status: 'warning', message: 'slow' });
    await pass(9000);
    monitor.setTtl({ name: 'beat', status: 'warning', message: 'slower' });
    await pass(9999);
    expect(monitor.results()).toEqual([{ name: 'beat', status: 'warning', message: 'slower' }]);
    await pass(1);
    expect(monitor.results()).toEqual([{ name: 'beat', status: 'failing', message: 'TTL expired: slower' }]);
  });

  it('waits for a result that was set during a stall', async () => {
    const { monotonic } = clock;
    const { monitor, changes } = start([checks[0]]);
    monitor.setTtl({ name: 'beat', ...passing });
    clock.monotonic = () => monotonic() + 5000;
    await pass(10_000);
    monitor.setTtl({ name: 'beat', ...passing });
    await pass(5000);
    expect(changes).toEqual(['beat passing']);
  });

  it.each([
    { name: 'passes for the rest of its time', ageMs: 9000, want: 'passing' },
    { name: 'has failed if its time ran out meanwhile', ageMs: 10_000, want: 'failing' },
  ])('after a restart $name', async ({ ageMs, want }) => {
    const { monitor } = start([checks[0]], [{ name: 'beat', verdict: passing, ageMs }]);
    expect(monitor.results()[0].status).toBe(want);
    await pass(1000);
    expect(monitor.results()[0]).toMatchObject({ status: 'failing', message: 'TTL expired' });
  });

  it.each([
    { name: 'ready', status: 'passing', error: 'only a ttl check can be set' },
    { name: 'bet', status: 'passing', error: 'no check named "bet"; it has beat, ready' },
    { name: 'beat', status: 'fine', error: '"fine" is not a result' },
  ])('refuses: $error', ({ name, status, error }) => {
    expect(() => start(checks).monitor.setTtl({ name, status, message: '' })).toThrow(error);
  });
});

describe('a saved verdict', () => {
  it('holds until the thresholds overturn it', async () => {
    const { monitor, app, changes } = start([{ name: 'ready' }], [{ name: 'ready', verdict: passing, ageMs: 0 }]);
    app.ready = 'failing';
    await pass(1500);
    expect(monitor.results()).toEqual([{ name: 'ready', ...passing }]);
    await pass(1000);
    expect(changes).toEqual(['ready failing']);
  });

  it.each([
    { ageMs: 122_000, want: 'passing' },
    { ageMs: 122_001, want: 'pending' },
  ])('that is $ageMs ms old is $want', ({ ageMs, want }) => {
    const { monitor } = start([{ name: 'ready' }], [{ name: 'ready', verdict: passing, ageMs }]);
    expect(monitor.results()).toMatchObject([{ status: want }]);
  });
});
