import { beforeAll, describe, expect, it, vi } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { manifest } from './support/scenarios.ts';

let fleet;
beforeAll(async () => {
  fleet = await startFleet();
  // Commands warn of a namespace that is in no mesh.
  await fleet.apply(manifest('MemberRoll', 'default', { members: ['*'] }, { namespace: 'muster-system' }));
});

const workload = (name: string, spec: object = {}, metadata: object = {}) => ({
  apiVersion: 'muster.dev/v1',
  kind: 'Workload',
  metadata: { name, ...metadata },
  spec: { service: 'web', address: '192.0.2.10', ...spec },
});

/** Runs command lines in one namespace. */
const inNamespace = (namespace: string) => (line: string, input?: unknown) =>
  fleet.muster(line.split(' '), {
    env: { MUSTER_NAMESPACE: namespace },
    input: typeof input === 'string' ? input : JSON.stringify(input),
  });

async function namesIn(namespace: string) {
  const { items } = await (await fetch(`${fleet.url}/v1/namespaces/${namespace}/workloads`)).json();
  return items.map((item) => item.metadata.name);
}

describe('apply', () => {
  it('says what became of each object, and with --dry-run only says it', async () => {
    const run = inNamespace('outcomes');
    await run('apply -f -', [workload('a'), workload('b')]);
    const next = [workload('a'), workload('b', { weight: 0 }), workload('c'), workload('d', {}, { namespace: 'far' })];
    const lines = [
      'workload/a unchanged',
      'workload/b configured',
      'workload/c created',
      'workload/d created (namespace far)',
    ];

    expect((await run('apply -f - --dry-run', next)).stdout).toBe(lines.map((line) => `${line} (dry run)\n`).join(''));
    expect(await namesIn('outcomes')).toEqual(['a', 'b']);
    expect(await run('apply -f -', next)).toEqual({ code: 0, stdout: `${lines.join('\n')}\n`, stderr: '' });
    expect(await namesIn('outcomes')).toEqual(['a', 'b', 'c']);
  });

  it('writes nothing if the gateway would refuse one, until that is taken over', async () => {
    const run = inNamespace('owners');
    await run('apply -f - --manager terraform', workload('theirs'));
    const both = [workload('mine'), workload('theirs')];
    const stderr = expect.stringMatching(
      /^error: stdin:1: .*managed by terraform.*--take-over\n.*nothing was written\n$/,
    );
    expect(await run('apply -f -', both)).toEqual({ code: 1, stdout: '', stderr });
    expect(await namesIn('owners')).toEqual(['theirs']);
    expect((await run('apply -f - --take-over', both)).stdout).toBe(
      'workload/mine created\nworkload/theirs configured\n',
    );
  });

  it('takes back what get prints, unless the object has changed since', async () => {
    const run = inNamespace('edits');
    await run('apply -f -', workload('a'));
    const { stdout } = await run('get workload a -o yaml');
    expect((await run('apply -f -', stdout)).stdout).toBe('workload/a unchanged\n');
    expect((await run('apply -f -', stdout.replace('192.0.2.10', '192.0.2.11'))).stdout).toBe(
      'workload/a configured\n',
    );
    expect(await run('apply -f -', stdout)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('has changed since'),
    });
    await run('delete workload a');
    expect((await run('apply -f -', stdout)).stdout).toBe('workload/a created\n');
    const fromKubectl = stdout.replace(/resourceVersion: .*/, 'resourceVersion: "17"');
    expect((await run('apply -f -', fromKubectl)).stdout).toBe('workload/a unchanged\n');
  });

  it('takes back a list that is more than a request or a parser holds', async () => {
    const run = inNamespace('export');
    const annotations = { note: 'x'.repeat(60_000) };
    const names = Array.from({ length: 150 }, (_, index) => `w-${index}`);
    const lines = (outcome) => ({
      code: 0,
      stdout: names.map((name) => `workload/${name} ${outcome}\n`).join(''),
      stderr: '',
    });
    await run(
      'apply -f -',
      names.map((name) => workload(name, {}, { annotations })),
    );
    const [yaml, json] = await Promise.all([run('get workloads -o yaml'), run('get workloads -o json')]);
    expect(yaml.stdout.length).toBeGreaterThan(8 * 2 ** 20);
    expect(await run('apply -f -', yaml.stdout)).toEqual(lines('unchanged'));
    expect(await run('delete workloads --all')).toEqual(lines('deleted'));
    expect(await run('apply -f -', json.stdout)).toEqual(lines('created'));
  });
});

describe('get and describe', () => {
  const run = inNamespace('shop');
  beforeAll(async () => {
    const note = { note: 'one\x1b[2J\ntwo' };
    await run('apply -f -', [
      workload(
        'web-10',
        { checks: [{ name: 'up', tcpSocket: { host: '127.0.0.1', port: 80 } }] },
        { annotations: note },
      ),
      workload('web-2', {}, { labels: { tier: 'front' } }),
      {
        apiVersion: 'muster.dev/v1',
        kind: 'WorkloadGroup',
        metadata: { name: 'web' },
        spec: { template: { service: 'web' } },
      },
    ]);
    const totals = async () => (await (await fetch(`${fleet.url}/v1/services?namespace=shop`)).json()).items[0]?.total;
    const isPlaced = (name: string) => fleet.health(name, 'shop')?.mesh === 'muster-system/default';
    await vi.waitUntil(async () => (await totals()) === 2 && ['web-2', 'web-10'].every(isPlaced), { timeout: 30_000 });
  });

  it.concurrent.for([
    {
      line: 'get workloads',
      want: /^NAME +SERVICE +ADDRESS +STATE +MESH +AGE +REASON\nweb-2 +web +192.0.2.10 +healthy +muster-system\/default +\w+\nweb-10 .* unknown .*\n$/,
    },
    { line: 'get wl -A -o wide -l tier=front', want: /^NAMESPACE .* LABELS .*\nshop +web-2 .* tier=front\n$/ },
    { line: 'get WorkloadGroup,wl -o name', want: /^workloadgroup\/web\nworkload\/web-2\nworkload\/web-10\n$/ },
    { line: 'get wg/web workload/web-2', want: /^NAME .*\nworkloadgroup\/web .*\n\nNAME .*\nworkload\/web-2 .*\n$/ },
    { line: 'get health --state unknown', want: /^NAME .*\nweb-10 +web +unknown +no .*\n$/ },
    { line: 'get services', want: /^NAME .*\nweb +1\/2 +\w+ +1 healthy, 1 unknown\n$/ },
    { line: 'get workloads -n nowhere -o json', want: /^\{\s+"items": \[\]\s+\}\n$/ },
    { line: 'get health web-2 -o json', want: /^\{\s+"namespace": "shop",/ },
    {
      line: 'describe workload web-10',
      want: /^Workload shop\/web-10\n.*note: +one\\u001b\[2J two\n.*state: +unknown\n.*Connected .*recent changes:/s,
    },
  ])('$line', async ({ line, want }, { expect }) => {
    expect(await run(line)).toEqual({ code: 0, stdout: expect.stringMatching(want), stderr: '' });
  });

  it('says on stderr that a list is empty', async () => {
    expect(await run('get agents')).toEqual({ code: 0, stdout: '', stderr: 'No agents in namespace shop.\n' });
  });

  it('prints what it finds, and fails for a name that it does not', async () => {
    const stderr = expect.stringMatching(/^error: there is no Workload shop\/absent/);
    expect(await run('get wl absent web-2 -o name')).toEqual({ code: 1, stdout: 'workload/web-2\n', stderr });
  });
});

it('get --watch prints changes and deletions', async () => {
  const run = inNamespace('watched');
  await run('apply -f -', workload('a'));
  const watch = fleet.spawnMuster(['get', 'workloads', '--watch', '-n', 'watched']);
  await watch.waitForLine(/^a +web/);
  await run('apply -f -', workload('a', { address: '192.0.2.99' }));
  await watch.waitForLine(/^a +web +192.0.2.99/);
  await run('delete workload/a');
  await watch.waitForLine('workload/a deleted');
  expect(await watch.stop()).toMatchObject({ code: 0 });
});

it('delete removes what is named, selected or in a file, and only its own', async () => {
  const run = inNamespace('doomed');
  await run('apply -f -', [workload('a'), workload('b', {}, { labels: { old: 'yes' } }), workload('c'), workload('d')]);
  await run('apply -f - --manager terraform', workload('theirs'));

  expect((await run('delete workloads -l old --dry-run')).stdout).toBe('workload/b deleted (dry run)\n');
  expect((await run('delete workloads -l old')).stdout).toBe('workload/b deleted\n');
  const stderr = expect.stringMatching(/there is no Workload doomed\/b.*\n.*managed by terraform/);
  expect(await run('delete wl b theirs a')).toEqual({ code: 1, stdout: 'workload/a deleted\n', stderr });
  const fromFile = await run('delete -f - --ignore-not-found', [workload('a'), workload('c')]);
  expect(fromFile).toEqual({ code: 0, stdout: 'workload/c deleted\n', stderr: '' });
  expect(await namesIn('doomed')).toEqual(['d', 'theirs']);
  await run('delete workloads --all --take-over');
  expect(await namesIn('doomed')).toEqual([]);
});
