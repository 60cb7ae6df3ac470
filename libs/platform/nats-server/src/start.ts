import { mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { formatDuration, messageOf, MINUTE, MusterError } from '@muster/contracts/core';
import { describeExit, lockDirectory, spawnTethered, type Exit, type Unlock } from '@muster/platform/process';
import { natsSettings } from './settings.ts';

/**
 * For a NATS beside `muster serve all` or `muster dev`. Go would let the heap double between collections, and only
 * those free the buffers that NATS pools.
 */
export const SMALL_NATS_ENV = { GOGC: '10' };

export interface NatsServerOptions {
  readonly binary: string;
  readonly dataDir: string;
  /** With 0 the server takes a free port. */
  readonly port: number;
  /** Loopback, unless given. */
  readonly host?: string;
  readonly name?: string;
  /** `always`, unless given, puts each write on the disk before it is acknowledged. */
  readonly sync?: 'always' | 'default';
  /** A configuration to use in place of the plain one. `sync` then has no effect. */
  readonly configFile?: string;
  /** Variables, which this process's own win over. */
  readonly env?: NodeJS.ProcessEnv;
  readonly onLine?: (line: string) => void;
}

export interface NatsServer {
  readonly url: string;
  readonly port: number;
  readonly pid: number;
  /** Resolves once the server has ended, for any reason, and its data directory is free again. */
  readonly exited: Promise<Exit>;
  /** The last lines that the server wrote. */
  log(): string;
  readonly signal: (signal: NodeJS.Signals) => void;
  stop(): Promise<void>;
}

const LOG_LINES = 20;
/** Recovering a large store takes seconds. */
const START_TIMEOUT_MS = MINUTE;

/** Starts a server with JetStream and waits until it is ready. It never outlives this process. */
export async function startNatsServer(options: NatsServerOptions): Promise<NatsServer> {
  const { host = '127.0.0.1' } = options;
  const dataDir = resolve(options.dataDir);
  const configFile = join(dataDir, 'nats-server.conf');
  const unlock = await claim(dataDir, configFile, options.sync ?? 'always');

  // The path is an argument, not a line of the config file, where quotes and dollar signs have a meaning.
  const args = ['--config', options.configFile ?? configFile, '--store_dir', dataDir];
  args.push('--addr', host, '--port', String(options.port || -1));
  if (options.name !== undefined) args.push('--name', options.name);
  const lines: string[] = [];
  let port = options.port;
  let onReady: (outcome: 'ready') => void;
  const ready = new Promise<'ready'>((resolve) => (onReady = resolve));
  const child = spawnTethered(options.binary, args, {
    env: { ...options.env, ...process.env },
    onLine(line) {
      options.onLine?.(line);
      if (lines.push(line) > LOG_LINES) lines.shift();
      port = Number(/\[INF\] Listening for client connections on \S+:(\d+)$/.exec(line)?.[1] ?? port);
      if (line.endsWith('[INF] Server is ready')) onReady('ready');
    },
  });
  const exited = child.exited.finally(unlock);
  const log = (): string => lines.join('\n');
  const stop = async (): Promise<void> => {
    await child.stop();
    await exited;
  };

  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<'late'>((resolve) => (timer = setTimeout(resolve, START_TIMEOUT_MS, 'late')));
  const outcome = await Promise.race([ready, exited, late]);
  clearTimeout(timer);
  if (outcome === 'ready') {
    return { url: `nats://${host}:${port}`, port, pid: child.pid, exited, log, stop, signal: child.signal };
  }

  await stop();
  if (log().includes('address already in use')) {
    throw new MusterError(
      'conflict',
      `cannot start NATS: port ${port} is in use; stop what is using it, or choose another`,
    );
  }
  const what = outcome === 'late' ? `was not ready after ${formatDuration(START_TIMEOUT_MS)}` : describeExit(outcome);
  throw new MusterError('unavailable', `cannot start NATS: ${options.binary} ${what}; its last words:\n${log()}`);
}

/** nats-server takes no lock itself, and two servers on one store would corrupt it. */
async function claim(dataDir: string, configFile: string, sync: 'always' | 'default'): Promise<Unlock> {
  let unlock: Unlock | undefined;
  try {
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    unlock = await lockDirectory(dataDir);
    if (unlock) await writeFile(configFile, JSON.stringify(natsSettings(sync), undefined, 2));
  } catch (cause) {
    await unlock?.();
    const message = `cannot keep data in ${dataDir} (${messageOf(cause)}); choose a directory that you can write to`;
    throw new MusterError('invalid', message, { cause });
  }
  if (unlock) return unlock;
  throw new MusterError(
    'conflict',
    `another NATS server is using ${dataDir}; stop that one, or choose another data directory`,
  );
}
