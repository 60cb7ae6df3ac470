import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findNatsServer, startNatsServer } from '@muster/platform/nats-server';
import { spawnTethered } from '@muster/platform/process';
import type { Scope } from '@muster/platform/runtime';
import { sumOfMetric } from '../metrics.ts';
import { variablesOf } from '../pack/units.ts';
import { waitFor } from './benchmark.ts';

export const MUSTER_BIN = 'dist/muster.js';

export interface RunningService {
  readonly name: string;
  readonly url: string;
  readonly pid: number;
  stop(): Promise<void>;
}

export type Sync = 'always' | 'default';

export interface RunningNats {
  readonly url: string;
  readonly pid: number;
  kill(): Promise<void>;
  /** On the same port, with the same data. */
  restart(sync: Sync): Promise<void>;
}

export async function scratchDir(scope: Scope): Promise<string> {
  const directory = await mkdtemp(join(tmpdir(), 'muster-bench-'));
  scope.defer(() => rm(directory, { recursive: true, force: true }));
  return directory;
}

export async function startNats(scope: Scope, sync: Sync = 'always', host?: string): Promise<RunningNats> {
  const place = { binary: await findNatsServer(), dataDir: await scratchDir(scope), host };
  let server = await startNatsServer({ ...place, port: 0, sync });
  scope.defer(() => server.stop());
  return {
    url: server.url,
    get pid() {
      return server.pid;
    },
    async kill() {
      server.signal('SIGKILL');
      await server.exited;
    },
    async restart(sync) {
      await server.stop();
      server = await startNatsServer({ ...place, port: server.port, sync });
    },
  };
}

/** Runs the built command and returns its process id. `onLine` gets what it writes to standard error. */
export function runMuster(
  scope: Scope,
  args: readonly string[],
  onLine: (line: string) => void,
  env?: NodeJS.ProcessEnv,
): number {
  const child = spawnTethered(process.execPath, [MUSTER_BIN, ...args], {
    env,
    onLine: (line, stream) => stream === 'stderr' && onLine(line),
  });
  scope.defer(() => child.stop());
  return child.pid;
}

/** `workloads` are as in its file. Returns its process id. */
export async function runAgent(scope: Scope, url: string, workloads: readonly object[]): Promise<number> {
  const folder = await scratchDir(scope);
  const config = join(folder, 'agent.json');
  await writeFile(config, JSON.stringify({ name: 'vm', nats: { url }, workloads }));
  const flags = ['--config', config, '--data-dir', join(folder, 'data'), '--port', '0', '--log-level', 'warn'];
  return runMuster(scope, ['agent', ...flags], console.error);
}

/** Starts a service as a process of its own, and waits until it is ready. Its warnings are passed on. `all` runs as the package has it. */
export async function startService(
  parent: Scope,
  name: string,
  natsUrl: string,
  ...flags: string[]
): Promise<RunningService> {
  const scope = parent.child();
  let url = '';
  const onLine = (line: string): void => {
    if (line.includes('"msg":"listening"')) url ||= (JSON.parse(line) as { url: string }).url;
    else if (!line.includes('"level":"info"') && !scope.isOver()) console.error(line);
  };
  const env = name === 'all' ? { ...process.env, ...variablesOf('muster-server') } : undefined;
  const pid = runMuster(scope, ['serve', name, '--port', '0', '--nats-url', natsUrl, ...flags], onLine, env);
  const isReady = async (): Promise<boolean> => url !== '' && (await fetch(`${url}/healthz/ready`)).ok;
  await waitFor(`${name} to be ready`, isReady, { pauseMs: 50 });
  return { name, url, pid, stop: () => scope.end() };
}

export const metricOf = async ({ url }: RunningService, name: string, label?: string): Promise<number> =>
  sumOfMetric(await (await fetch(`${url}/metrics`)).text(), name, label);

/** Whether it has yet to lead, or to work off its queues. */
export const isBusy = async (service: RunningService): Promise<boolean> =>
  (await metricOf(service, 'leader')) === 0 || (await metricOf(service, 'queue_depth')) > 0;
