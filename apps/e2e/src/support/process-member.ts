import { MINUTE } from '@muster/contracts/core';
import type { Exit } from '@muster/platform/process';
import { vi } from 'vitest';
import { onCleanup, untilEndOfFile } from './cleanup.ts';
import { freePort } from './lab/index.ts';
import { spawnMuster, type MusterProcess } from './muster.ts';
import { untilSuspended } from './processes.ts';

/** A service or an agent of a test's fleet. */
export interface Member {
  /** Where it serves HTTP. A restart keeps it. */
  readonly url: string;
  /** Changes with each restart. */
  readonly process: MusterProcess;
  stop(): Promise<Exit>;
  kill(): Promise<Exit>;
  /** Suspends the process: its connections stay open and nothing is answered. */
  freeze(): Promise<void>;
  thaw(): void;
  /** Stops the process if it runs, and starts it as it was started at first. */
  restart(options?: MemberOptions): Promise<void>;
  /** Waits until its readiness endpoint passes. */
  ready(): Promise<void>;
}

export interface MemberOptions {
  readonly env?: NodeJS.ProcessEnv;
  readonly args?: readonly string[];
  /** With `false`, waits only until the process listens. */
  readonly ready?: boolean;
}

export async function startMember(command: readonly string[], first: MemberOptions): Promise<Member> {
  const port = String(await freePort());
  const spawn = ({ args = first.args ?? [], env }: MemberOptions = {}): MusterProcess =>
    spawnMuster([...command, '--port', port, ...args], { env: { ...first.env, ...env } });
  let current = spawn();
  // A member of a file's fleet that one test restarts must outlast that test.
  onCleanup(() => current.kill().then(() => undefined));
  const url = await current.listening();

  const ready = (): Promise<void> =>
    vi.waitFor(
      async () => {
        const response = await fetch(`${url}/healthz/ready`);
        const body = await response.text();
        if (!response.ok) throw new Error(`muster ${command.join(' ')} is not ready: ${body}`);
      },
      { timeout: MINUTE, interval: 25 },
    );
  if (first.ready !== false) await ready();

  return {
    url,
    get process() {
      return current;
    },
    stop: () => current.stop(),
    kill: () => current.kill(),
    freeze() {
      current.signal('SIGSTOP');
      return untilSuspended(current.pid);
    },
    thaw: () => current.signal('SIGCONT'),
    async restart(options = {}) {
      await current.stop();
      current = untilEndOfFile(() => spawn(options));
      await current.listening();
      if ((options.ready ?? first.ready) !== false) await ready();
    },
    ready,
  };
}
