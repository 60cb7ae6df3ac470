import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { spawnTethered } from '@muster/platform/process';
import { onCleanup, tempDir } from '@muster/testing';
import { beforeAll, expect, it } from 'vitest';
import { startSdkFleet } from './support/sdk.ts';

const run = promisify(execFile);
let fleet, project, tokens, as;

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
  [project, { fleet, tokens, as }] = await Promise.all([makeProject(), startSdkFleet()]);
});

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
    example('worker', 'nats.mjs', consumer),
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
