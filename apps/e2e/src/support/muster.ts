import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { MINUTE } from '@muster/contracts/core';
import {
  describeExit,
  spawnTethered,
  type Exit,
  type TetheredProcess,
  type TetherOptions,
} from '@muster/platform/process';
import { followOutput, onCleanup, tempDir, type Output } from '@muster/testing';

/** The built command. `npm test` builds it first. */
export const MUSTER_BIN = fileURLToPath(new URL('../../../../dist/muster.js', import.meta.url));

export interface MusterOptions {
  /** Added to this process's variables, less its own MUSTER_ ones. `undefined` removes one. */
  readonly env?: NodeJS.ProcessEnv;
  readonly input?: string;
  readonly cwd?: string;
}

export type MusterResult = Readonly<{ code: number | null; stdout: string; stderr: string }>;

export interface MusterProcess extends Output {
  readonly pid: number;
  readonly stdout: readonly string[];
  readonly stderr: readonly string[];
  readonly exited: Promise<Exit>;
  /** The URL that the process says it listens on. */
  listening(): Promise<string>;
  signal(signal: NodeJS.Signals): void;
  /** SIGTERM. */
  stop(): Promise<Exit>;
  /** SIGKILL. */
  kill(): Promise<Exit>;
}

/** Runs the command to its end. */
export async function muster(args: readonly string[], options: MusterOptions = {}): Promise<MusterResult> {
  const child = launch(args, options);
  const [stdout, stderr, { code }] = await Promise.all([text(child.stdout), text(child.stderr), child.exited]);
  return { code, stdout, stderr };
}

/** Starts a command that keeps running. It is killed when the test or file ends, and a failed test shows its output. */
export function spawnMuster(args: readonly string[], options: MusterOptions = {}): MusterProcess {
  const title = `muster ${args.join(' ')}`;
  const output = { lines: [] as string[], stdout: [] as string[], stderr: [] as string[] };
  const child = launch(args, options, (line, stream) => {
    output.lines.push(line);
    output[stream].push(line);
  });
  const followed = followOutput(`${title} (pid ${child.pid})`, output.lines, child.exited.then(describeExit));
  return {
    ...output,
    ...followed,
    pid: child.pid,
    exited: child.exited,
    listening: async () => JSON.parse(await followed.waitForLine('"msg":"listening"')).url,
    signal: child.signal,
    stop: () => child.stop(MINUTE),
    kill() {
      child.signal('SIGKILL');
      return child.exited;
    },
  };
}

function launch(args: readonly string[], options: MusterOptions, onLine?: TetherOptions['onLine']): TetheredProcess {
  // Neither the developer's settings nor the developer's data take part in a test.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(MUSTER_|FORCE_COLOR$|NODE_EXTRA_CA_CERTS$)/.test(name),
  );
  const home = tempDir();
  const folders = { XDG_DATA_HOME: join(home, 'data'), XDG_STATE_HOME: join(home, 'state') };
  const env = { ...Object.fromEntries(inherited), ...folders, ...options.env };

  const child = spawnTethered(process.execPath, [MUSTER_BIN, ...args], { env, cwd: options.cwd, onLine });
  child.stdin.end(options.input);
  onCleanup(async () => {
    child.signal('SIGKILL');
    await child.exited;
  });
  return child;
}
