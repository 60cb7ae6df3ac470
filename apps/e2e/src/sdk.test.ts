import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { spawnTethered } from '@muster/platform/process';
import { onCleanup, tempDir } from '@muster/testing';
import { beforeAll, expect, it } from 'vitest';
import { range, revisionsIn, stopper } from './support/events.ts';
import { startFleet } from './support/fleet.ts';
import { manifest, stateOf } from './support/scenarios.ts';
import { Muster } from './support/sdk.ts';

const run = promisify(execFile);
let fleet, project, tokens;

/** A project outside the checkout, with the packed package and what the NATS example needs. */
async function makeProject() {
  const folder = tempDir();
  const installed = join(folder, 'node_modules/muster-health');
  mkdirSync(installed, { recursive: true });
  const { stdout } = await run('npm', ['pack', '--silent', '--ignore-scripts', '--pack-destination', folder]);
  await run('tar', ['xzf', join(folder, stdout.trim()), '-C', installed, '--strip-components=1']);
  for (const name of ['@nats-io', 'protobufjs'])
    symlinkSync(resolve('node_modules', name), join(folder, 'node_modules', name));
  cpSync('examples/subscribe', folder, { recursive: true });
  return folder;
}

beforeAll(async () => {
  project = await makeProject();
  fleet = await startFleet({
    secured: true,
    services: ['registration', 'health-aggregation', 'membership', 'gateway'],
  });
  const roles = ['agent', 'reader', 'operator'];
  const make = (role) => fleet.muster(['token', 'create', '--role', role, '-n', 'default']);
  tokens = Object.fromEntries(await Promise.all(roles.map(async (role) => [role, (await make(role)).stdout.trim()])));
  tokens.admin = fleet.env.MUSTER_TOKEN;
});

const as = (role, options = {}) =>
  new Muster({ url: fleet.url, natsUrl: fleet.nats.url, ca: fleet.secrets.ca, token: tokens[role], ...options });

async function register(name, options = {}, client = as('agent')) {
  const registration = await client.register({ name, address: '127.0.0.1', dataDir: tempDir(), ...options });
  onCleanup(() => registration.close());
  return registration;
}

const check = (run, rest = {}) => ({ run, periodSeconds: 3600, timeoutSeconds: 30, failureThreshold: 1, ...rest });

function example(role, file, argument) {
  const lines = [];
  const env = {
    PATH: process.env.PATH,
    ...fleet.env,
    MUSTER_CA: fleet.secrets.caFile,
    MUSTER_TOKEN: tokens[role],
    XDG_STATE_HOME: project,
  };
  const program = file.endsWith('.sh') ? 'sh' : process.execPath;
  const child = spawnTethered(program, [file, argument], {
    cwd: project,
    env,
    onLine: (line) => lines.push(line.trim()),
  });
  onCleanup(() => child.stop(0).then(() => undefined));
  return { lines, child, prints: (line) => expect.poll(() => lines.join('\n')).toMatch(line) };
}

it('runs every example from the packed package', async () => {
  const { consumer } = await as('operator').createSubscription('plain', { namespace: 'default', service: 'hello' });
  const [watch, curl, nats, durable] = [
    example('reader', 'watch.mjs', 'hello'),
    example('reader', 'curl.sh', 'hello'),
    example('reader', 'nats.mjs', consumer),
    example('admin', 'durable.mjs', 'everything'),
  ];
  await Promise.all([watch.prints('synced'), curl.prints('event: synced')]);
  const server = example('agent', 'register.mjs', 'hello-1');
  await Promise.all([server.prints('registered'), durable.prints('hello-1 healthy')]);

  server.child.signal('SIGINT');
  expect(await server.child.exited).toMatchObject({ code: 0 });
  expect(server.lines).toEqual(['registered']);
  await watch.prints(/change hello-1 healthy\n.*change hello-1 removed/s);
  await curl.prints(/"state":"healthy".*"state":"removed"/s);
  for (const { prints } of [nats, durable]) await prints(/hello-1 healthy\n.*hello-1 removed/s);
  durable.child.signal('SIGINT');
  expect(await durable.child.exited).toMatchObject({ code: 0 });
});

it('ships types that stand alone, and exports two values', async () => {
  writeFileSync(
    join(project, 'typed.mts'),
    `import { Muster, MusterError, type HealthEvent } from 'muster-health';
     for await (const update of new Muster().watch({ state: ['dead'] })) {
       if (update.type === 'change') update.event satisfies HealthEvent;
     }
     new MusterError('invalid', '').code satisfies string;
     new Muster().register({ service: 'web' });`,
  );
  const tsc = [
    resolve('node_modules/typescript/bin/tsc'),
    '--strict',
    '--noEmit',
    '--skipDefaultLibCheck',
    '--module',
    'nodenext',
    'typed.mts',
  ];
  const { stdout } = await run(process.execPath, tsc, { cwd: project }).catch((failure) => failure);
  expect(stdout.match(/^\S.*/gm)).toEqual([expect.stringMatching(/^typed\.mts\(6,/)]);
  const script = "import * as all from 'muster-health'; console.log(Object.keys(all).join())";
  expect((await run(process.execPath, ['--input-type=module', '-e', script], { cwd: project })).stdout).toBe(
    'Muster,MusterError\n',
  );
});

it('gives a durable subscriber all of 1,000 changes that it was down for, in order for each workload', async () => {
  const names = range(1, 10).map((i) => `busy-${i}`);
  const isUp = Object.fromEntries(names.map((name) => [name, true]));
  const agents = await Promise.all(
    names.map((name) => register(name, { service: 'busy', checks: { up: check(() => isUp[name]) } })),
  );
  for (const name of names)
    await expect.poll(() => fleet.health(name)).toMatchObject({ state: 'healthy', mesh: 'muster-system/default' });
  const where = { namespace: 'default', service: 'busy' };
  await as('operator').createSubscription('audit', where);
  async function take(count) {
    const [events, stop] = [[], stopper()];
    const handle = (event, { gap }) => events.push({ ...event, gap }) === count && stop.abort();
    await as('reader').subscribe('audit', handle, { ...where, signal: stop.signal });
    return events;
  }
  const before = await take(10);

  await Promise.all(
    names.map(async (name, i) => {
      for (let change = 0; change < 100; change++) {
        isUp[name] = !isUp[name];
        await agents[i].checkNow();
        await expect.poll(() => fleet.health(name).state, { interval: 2 }).toBe(isUp[name] ? 'healthy' : 'unready');
      }
    }),
  );
  const after = await take(1000);
  const want = before.map(({ workload, revision }) => [workload, range(revision + 1, revision + 100)]);
  expect(revisionsIn(after)).toEqual(Object.fromEntries(want));
  expect(after.filter(({ gap }) => gap)).toEqual([]);
});

it('lets an operator make subscriptions and a reader read them, each in its own namespaces', async () => {
  await as('admin').createSubscription('foreign', { namespace: 'shop' });
  await as('admin').createSubscription('everything');
  const refused = [
    as('reader').createSubscription('mine', { namespace: 'default' }),
    as('reader').deleteSubscription('audit', { namespace: 'default' }),
    as('reader').subscribe('foreign', () => undefined, { namespace: 'shop' }),
    as('reader').subscribe('everything', () => undefined),
    as('operator').createSubscription('wide'),
  ];
  expect((await Promise.allSettled(refused)).map(({ reason }) => reason?.code)).toEqual(refused.map(() => 'forbidden'));
  expect((await as('reader').listSubscriptions()).filter(({ namespace }) => namespace !== 'default')).toEqual([]);
  expect(fleet.service('gateway').lines.filter((line) => /\/(pull|ack)"/.test(line))).toEqual([]);
});

it('runs checks as functions, and a view and the totals follow', async () => {
  let result = () => undefined;
  const totals = fleet.spawnMuster(['watch', '--totals', '--service', 'shop']);
  await totals.waitForLine('No services to show yet');
  const checks = { db: check(() => result()), lead: check(() => true, { setsTag: 'primary' }) };
  const first = await register('shop-1', { service: 'shop', checks });
  await register('shop-2', { service: 'shop', weight: 0 });
  let seen;
  const onChange = ({ instances }) => (seen = instances.map(({ workload, state }) => `${workload} ${state}`));
  const view = await as('reader').viewService('shop', { onChange, signal: stopper().signal });
  await expect.poll(() => seen).toEqual(['shop-1 healthy']);
  await expect.poll(() => view.pick().tags).toEqual(['primary']);
  await totals.waitForLine(/default\/shop +2\/2 routable +2 healthy$/);

  result = async () => ({ warning: 'slow' });
  await first.checkNow();
  await expect.poll(() => seen).toEqual(['shop-1 degraded']);
  result = () => JSON.parse('not JSON');
  await first.checkNow();
  await expect.poll(() => view.pick()).toBeUndefined();
  await expect.poll(() => fleet.health('shop-1').reason).toMatch(/^db: .*not valid JSON/);
  await totals.waitForLine(/1\/2 routable +1 healthy, 1 unready$/);
  await first.close();
  await stateOf(fleet, 'shop-1').toBe('removed');
});

it('keeps its secret for the next process, and does not remove that one when it closes', async () => {
  const dataDir = tempDir();
  const old = await register('rolling', { dataDir });
  const next = await register('rolling', { dataDir, labels: { release: 'next' } }, as('none'));
  await old.close();
  expect((await fleet.muster(['get', 'workload', 'rolling', '-o', 'json'])).stdout).toContain('"release": "next"');
  expect([old.problem, next.problem]).toEqual(['it is closed', undefined]);
});

it('says why it cannot register', async () => {
  await fleet.apply(manifest('Workload', 'taken', { address: '127.0.0.1' }));
  await expect(register('taken')).rejects.toMatchObject({
    code: 'conflict',
    message: expect.stringContaining('manifest'),
  });
  await expect(register('Bad Name')).rejects.toThrow(/^name: /);
  await expect(register('a', { checks: { db: check(() => true, { periodSeconds: 0 }) } })).rejects.toThrow(
    /^checks\.db\.periodSeconds: /,
  );
  await expect(register('a', { checks: { db: {} } })).rejects.toThrow(/^checks\.db: has nothing to run/);
  await expect(register('a', { waitSeconds: 0.1 }, as('reader'))).rejects.toThrow(
    'cannot register default/a: not connected',
  );
  const patient = await register('a', { waitSeconds: 0 }, as('reader'));
  await expect.poll(() => patient.problem).toContain('give an agent a valid join token');
});
