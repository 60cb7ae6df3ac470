import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { spawnTethered } from '@muster/platform/process';
import { onCleanup, tempDir } from '@muster/testing';
import { beforeAll, describe, expect, it } from 'vitest';
import { version } from '../../../../package.json';
import { startFleet } from '../support/fleet.ts';
import { newUser, snapshotCheckout } from './machine.ts';

const NODES = ['20.19', '24'];

/** The main job, through the SDK: a workload's health changes, and a subscriber hears of it. */
const PROGRAM = `import { Muster, type HealthEvent } from 'muster-health';
const muster = new Muster();
let isUp = true;
const checks = { up: { run: () => isUp, periodSeconds: 0.1, failureThreshold: 1 } };
const registration = await muster.register({ name: 'shop-1', service: 'shop', address: '127.0.0.1', checks });
for await (const update of muster.watch({ service: 'shop' })) {
  if (update.type !== 'snapshot' && update.type !== 'change') continue;
  const event: HealthEvent = update.event;
  if (event.state === 'healthy') isUp = false;
  if (event.state !== 'unready') continue;
  console.log(event.workload, event.previousState, event.state);
  break;
}
await registration.close();
// @ts-expect-error A workload needs a name.
void (() => muster.register({ service: 'shop' }));
`;

const sources = { tarball: '', git: '', sdk: '' };

beforeAll(async () => {
  const [repository, clone] = [await snapshotCheckout(), tempDir()];
  const { run } = await newUser(NODES[0]);
  await run(['git', 'clone', '-q', repository, clone]);
  const { stdout } = await run(['npm', 'pack', '--silent'], clone);
  await run(['node', '--import', 'tsx', 'tools/pack/sdk.ts'], clone);
  sources.sdk = join(clone, `packages/muster-sdk-${version}.tgz`);
  Object.assign(sources, { tarball: join(clone, stdout.trim()), git: `git+file://${repository}` });
});

async function startDemo({ project, env }) {
  const lines = [];
  const args = ['dev', '--demo', '--port', '0', '--data-dir', 'data'];
  const dev = spawnTethered('muster', args, { cwd: project, env, onLine: (line) => lines.push(line) });
  onCleanup(async () => void (await dev.stop()));
  const prints = (pattern) => expect.poll(() => lines.join('\n'), { timeout: 90_000 }).toMatch(pattern);
  await prints('Try these');
  return { ...JSON.parse(readFileSync(join(project, 'data/endpoints.json'), 'utf8')), prints };
}

async function expectProgramToRun({ project, run }, name) {
  writeFileSync(join(project, 'shop.mts'), PROGRAM.replace('muster-health', name));
  await run(['node', resolve('node_modules/typescript/bin/tsc'), '--strict', '--module', 'nodenext', 'shop.mts']);
  expect(await run(['node', 'shop.mjs'])).toEqual({ stdout: 'shop-1 healthy unready\n', stderr: '' });
  expect((await run(['node', '--print', `require('${name}').Muster.name`])).stdout).toBe('Muster\n');
}

async function expectMainJob(user) {
  const { env, run } = user;
  const { gateway, nats, prints } = await startDemo(user);
  Object.assign(env, { MUSTER_URL: gateway, MUSTER_NATS_URL: nats });
  await expectProgramToRun(user, 'muster-health');

  expect((await run(['muster', 'doctor'])).stdout).toMatch(/^health-aggregation +ok/m);
  expect((await fetch(`${gateway}/console/app.js`)).headers.get('content-type')).toContain('javascript');
  await prints(/web-2.*unready/);
}

describe.each(NODES)('on Node %s', (node) => {
  it('has a lock file whose packages all allow it', async () => {
    const { run } = await newUser(node);
    expect((await run(['node', '--version'])).stdout).toMatch(`v${node}.`);
    const { stderr } = await run(['npm', 'ci', '--dry-run', '--ignore-scripts'], await snapshotCheckout());
    expect(stderr).not.toContain('EBADENGINE');
  });

  it('installs the SDK alone, in a small package, and runs the main job', async () => {
    const [user, fleet] = await Promise.all([newUser(node), startFleet()]);
    expect((await user.run(['npm', 'install', sources.sdk])).stdout).toContain('added 1 package');
    expect(parseInt((await user.run(['du', '-sk', 'node_modules'])).stdout)).toBeLessThan(2500);
    Object.assign(user.env, { MUSTER_URL: fleet.url, MUSTER_NATS_URL: fleet.nats.url });
    await expectProgramToRun(user, 'muster-sdk');
  });

  it.each([
    { source: 'tarball', place: 'in a project' },
    { source: 'tarball', place: 'globally' },
    // An install from git builds the package, as the images do on the newest Node. A global one does all that one in a
    // project does, and more.
    ...(node === NODES[0] ? [{ source: 'git', place: 'globally' }] : []),
  ])('installs from $source $place, and runs the main job', async ({ source, place }) => {
    const user = await newUser(node);
    const flags = place === 'globally' ? ['--global'] : [];
    const { stdout, stderr } = await user.run(['npm', 'install', ...flags, sources[source]]);
    expect(stdout).toContain('added 1 package');
    expect(stderr).not.toContain('EBADENGINE');
    expect((await user.run(['muster', '--version'])).stdout).toBe(`${version}\n`);
    if (place === 'globally') await user.run(['npm', 'link', 'muster-health']);

    const notices = readFileSync(join(user.project, 'node_modules/muster-health/dist/THIRD-PARTY-NOTICES.txt'), 'utf8');
    expect(notices).toMatch(/^commander \S+ \(MIT\)\n\n.*Permission is hereby granted/ms);
    // The bundler does not complain if this library, which is loaded on demand, is missing.
    writeFileSync(join(user.project, 'web.hcl'), 'service {\n  name = "web"\n  port = 80\n}\n');
    expect((await user.run(['muster', 'convert', '-f', 'web.hcl'])).stdout).toContain('service: web');
    await expectMainJob(user);
  });
});
