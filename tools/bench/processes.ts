import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findNatsServer, startNatsServer, type NatsServer } from '@muster/nats-server';
import { spawnTethered } from '@muster/processes';
import type { Lifetime } from '@muster/runtime';
import { waitFor } from './benchmark.ts';

export const MUSTER_BIN = 'dist/muster.js';

export interface RunningService {
  readonly url: string;
  readonly pid: number;
}

export async function scratchDir(lifetime: Lifetime): Promise<string> {
  const directory = await mkdtemp(join(tmpdir(), 'muster-bench-'));
  lifetime.defer(() => rm(directory, { recursive: true, force: true }));
  return directory;
}

export async function startNats(lifetime: Lifetime, sync: 'always' | 'default' = 'always'): Promise<NatsServer> {
  const server = await startNatsServer({
    binary: await findNatsServer(),
    dataDir: await scratchDir(lifetime),
    port: 0,
    sync,
  });
  lifetime.defer(() => server.stop());
  return server;
}

/** Runs the built command and returns its process id. `onLine` gets what it writes to standard error. */
export function runMuster(
  lifetime: Lifetime,
  args: readonly string[],
  onLine: (line: string) => void,
  env?: NodeJS.ProcessEnv,
): number {
  const child = spawnTethered(process.execPath, [MUSTER_BIN, ...args], {
    env,
    onLine: (line, stream) => stream === 'stderr' && onLine(line),
  });
  lifetime.defer(() => child.stop());
  return child.pid;
}

/** Starts a service as a process of its own, and waits until it is ready. Its warnings are passed on. */
export async function startService(
  lifetime: Lifetime,
  name: string,
  natsUrl: string,
  ...flags: string[]
): Promise<RunningService> {
  let url = '';
  const pid = runMuster(lifetime, ['serve', name, '--port', '0', '--nats-url', natsUrl, ...flags], (line) => {
    if (line.includes('"msg":"listening"')) url = (JSON.parse(line) as { url: string }).url;
    else if (!line.includes('"level":"info"') && !lifetime.isOver()) console.error(line);
  });
  await waitFor(`${name} to be ready`, async () => url !== '' && (await fetch(`${url}/healthz/ready`)).ok, 60_000);
  return { url, pid };
}

/** The value of a metric that has one series. */
export async function metricOf({ url }: RunningService, name: string): Promise<number> {
  const metrics = await (await fetch(`${url}/metrics`)).text();
  return Number(new RegExp(`^muster_${name}{.*} (.+)$`, 'm').exec(metrics)?.[1]);
}
