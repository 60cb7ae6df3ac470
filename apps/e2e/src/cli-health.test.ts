import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onCleanup, startHttpServer } from '@muster/testing';
import { beforeAll, expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { MUSTER_BIN } from './support/muster.ts';

let fleet;
beforeAll(async () => {
  fleet = await startFleet();
});

const run = (line: string, ...more: string[]) => fleet.muster([...line.split(' '), ...more]);
const stateOf = (name: string, namespace?: string) => expect.poll(() => fleet.health(name, namespace)?.state);

async function declare(service: string, names: string[], namespace = 'default') {
  const spec = { service, address: '192.0.2.10' };
  await fleet.apply(
    names.map((name) => ({ apiVersion: 'muster.dev/v1', kind: 'Workload', metadata: { name, namespace }, spec })),
  );
  for (const name of names) await stateOf(name, namespace).toBe('healthy');
}

it('watch prints the state and each change of all namespaces, and history has them too', async () => {
  await declare('db', ['db-1'], 'shop');
  await declare('other', ['other-1']);
  const watch = fleet.spawnMuster(['watch', '--service', 'db']);
  await watch.waitForLine('healthy');
  await run('check fail shop/db-1 disk --role readiness --message', 'full\x1b[2J');
  await watch.waitForLine('unready');
  await run('check warn db-1 disk -n shop');
  await watch.waitForLine('degraded');
  await run('check remove shop/db-1 disk');
  await watch.waitForLine('was degraded');

  expect(await watch.stop()).toMatchObject({ code: 0 });
  expect(watch.lines).toEqual([
    expect.stringMatching(/^\d\d:\d\d:\d\d\.\d{3} +shop\/db-1 +healthy$/),
    expect.stringMatching(/unready +was healthy +disk: full\\u001b\[2J$/),
    expect.stringMatching(/degraded +was unready/),
    expect.stringMatching(/healthy +was degraded$/),
  ]);
  const history = await run('history db-1 -n shop');
  expect(history.stdout).toMatch(
    /^REVISION .*\n1 .* healthy\n2 .* unready +disk: full.*\n3 .* degraded .*\n4 .* healthy\n$/,
  );
  expect(await run('history absent')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('there is no Workload'),
  });
});

it('watch -o json misses and repeats nothing across a restart of the gateway', async () => {
  await declare('queue', ['queue-1']);
  const second = await fleet.startService('gateway', { isProcess: true });
  const watch = fleet.spawnMuster(['watch', '--service', 'queue', '-o', 'json', '--url', second.url]);
  await watch.waitForLine('queue-1');
  await second.kill();
  await watch.waitForLine('Reconnecting');
  await run('check fail queue-1 depth --role readiness');
  await run('check pass queue-1 depth');
  await second.restart();
  await run('delete workload queue-1');
  await watch.waitForLine('"state":"removed"');

  const events = watch.stdout.map((line) => JSON.parse(line));
  expect(events.map(({ revision, state }) => `${revision} ${state}`)).toEqual([
    '1 healthy',
    '2 unready',
    '3 healthy',
    '4 removed',
  ]);
  expect(watch.stderr).toEqual([expect.stringMatching(/^Reconnecting/), 'Reconnected.']);
});

it('watch ends when its reader leaves', async () => {
  await declare('cache', ['cache-1']);
  const child = spawn(process.execPath, [MUSTER_BIN, 'watch', '--service', 'cache'], { env: fleet.env });
  onCleanup(() => void child.kill('SIGKILL'));
  const exited = once(child, 'exit');
  await once(child.stdout, 'data');
  child.stdout.destroy();
  await run('check fail cache-1 warm --role readiness');
  expect(await exited).toEqual([0, null]);
});

it("check run gives the agent's results, and check pass sets its ttl check", async () => {
  const server = await startHttpServer();
  const checks = [
    { name: 'ready', httpGet: { path: '/ready', port: server.port }, periodSeconds: 600, failureThreshold: 1 },
    { name: 'beat', ttl: '10m' },
  ];
  await fleet.startAgent(
    { name: 'vm-1', workloads: [{ name: 'api-1', service: 'api', address: '127.0.0.1', checks }] },
    { ready: true },
  );
  await stateOf('api-1').toBe('starting');
  expect(await run('check pass api-1 beat')).toMatchObject({ code: 0, stderr: '' });
  expect(await run('check run api-1')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/ready +passing.*\nbeat +passing/),
  });
  await stateOf('api-1').toBe('healthy');

  server.answer('/ready', 503);
  expect(await run('check run api-1 ready')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/ready +failing +HTTP 503/),
  });
});

it("a check of one's own takes a role and a ttl, and belongs to its manager", async () => {
  await declare('jobs', ['jobs-1']);
  expect(await run('check pass jobs-1 backup --ttl 300ms --manager cron')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/has no check backup yet.*--role: advisory/),
  });
  await run('check pass jobs-1 backup --role advisory --ttl 300ms --manager cron');
  await stateOf('jobs-1').toBe('degraded');
  await run('check pass jobs-1 backup --role liveness --manager cron');
  await stateOf('jobs-1').toBe('dead');
  expect(await run('check remove jobs-1 backup')).toMatchObject({ code: 1, stderr: expect.stringContaining('cron') });
  await run('check remove jobs-1 backup --take-over');
  await stateOf('jobs-1').toBe('healthy');
});

it('maintenance drains workloads, and ends for each by itself', async () => {
  await declare('web', ['web-1', 'web-2']);
  const started = await run('maintenance start web-1 web-2 --reason', 'new kernel');
  expect(started.stdout).toMatch(/^maintenance\/web-1 started: 1 workload until 20.*\nmaintenance\/web-2 started/);
  await stateOf('web-1').toBe('maintenance');
  await run('maintenance start web-2 --for 12h30m');
  expect((await run('maintenance list')).stdout).toMatch(
    /\nweb-1 .* in 5\dm .* new kernel\nweb-2 .* in 12h .* new kernel\n$/,
  );

  expect((await run('maintenance end web-1')).stdout).toBe('maintenance/web-1 ended\n');
  await stateOf('web-1').toBe('healthy');
  expect(fleet.health('web-2').state).toBe('maintenance');
});

it('maintenance ends by its selection, keeps another of the same name, and warns of a slip', async () => {
  await declare('mail', ['mail-1', 'mail-2']);
  expect((await run('maintenance start --service mail')).stdout).toContain(
    'maintenance/service-mail started: 2 workloads',
  );
  await stateOf('mail-2').toBe('maintenance');
  const clash = await run('maintenance start mail-1 --name service-mail');
  expect(clash).toMatchObject({ code: 1, stderr: expect.stringContaining('already selects service/mail') });
  expect(await run('maintenance end mail-1')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('maintenance list'),
  });
  await run('maintenance end --service mail');
  await stateOf('mail-2').toBe('healthy');

  expect((await run('maintenance start mial-1')).stderr).toBe(
    'warning: no workload in namespace default matches mial-1 yet\n',
  );
});
