import { messageOf, MINUTE } from '@muster/contracts/core';
import { addSettings, type Flags } from '@muster/platform/command';
import { createLogger, Host, logSettings, readSettings, type Clock, type Service } from '@muster/platform/runtime';
import { Command } from 'commander';
import { vi } from 'vitest';
import { onCleanup, untilEndOfFile } from './cleanup.ts';
import { reservePort } from './lab/index.ts';
import { followOutput, type Output } from './output.ts';

export interface ServiceOptions {
  /** All of its variables: it sees none of the test's process. */
  readonly env?: NodeJS.ProcessEnv;
  /** As on its command line. */
  readonly args?: readonly string[];
  readonly clock?: Clock;
  /** With `false`, waits only until it has started. */
  readonly ready?: boolean;
}

export interface RunningService extends Output {
  /** Where it serves HTTP. A restart keeps it. */
  readonly url: string;
  /** Rejects with the error that stopped it, if any. Like the output, it is new after a restart. */
  readonly exited: Promise<void>;
  stop(): Promise<void>;
  /** Stops it if it runs, and starts it as it was started at first. */
  restart(options?: ServiceOptions): Promise<void>;
  /** Waits until its readiness endpoint passes. */
  ready(): Promise<void>;
}

type Launched = Output & Pick<RunningService, 'exited' | 'stop'> & { readonly started: Promise<string | undefined> };

export async function untilReady(url: string): Promise<void> {
  const ask = async (): Promise<void> => {
    const response = await fetch(`${url}/healthz/ready`);
    const body = await response.text();
    if (!response.ok) throw new Error(`${url} is not ready: ${body}`);
  };
  await vi.waitFor(ask, { timeout: MINUTE, interval: 10 });
}

/** Runs a service inside the test's process as it would run in its own, until the test or file ends. */
export async function startService(
  service: Pick<Service, 'name' | 'settings' | 'processSettings' | 'prepare'>,
  first: ServiceOptions,
): Promise<RunningService> {
  const port = String(await reservePort());
  const launch = ({ args = first.args ?? [], env: more }: ServiceOptions): Launched => {
    const env = { ...first.env, ...more };
    const command = addSettings(new Command().exitOverride(), { ...service.settings, ...service.processSettings });
    const flags = command.parse(['--port', port, ...args], { from: 'user' }).opts<Flags>();
    const start = service.prepare(flags, env);
    const lines: string[] = [];
    const log = createLogger(readSettings(logSettings, flags, env).logLevel, {
      write: (line) => lines.push(line.trim()),
    });
    const host = new Host(log, first.clock);
    const ended = host.exited.then(
      () => 'stopped',
      (error: unknown) => `failed (${messageOf(error)})`,
    );
    const stop = async (): Promise<void> => {
      host.exit();
      await ended;
    };
    return { ...followOutput(service.name, lines, ended), exited: host.exited, stop, started: start(host) };
  };

  const launched = launch({});
  // A service of a whole file that one test restarts must outlast that test.
  onCleanup(() => running.stop());
  const running = {
    ...launched,
    url: '',
    ready: (): Promise<void> => untilReady(running.url),
    async restart(options: ServiceOptions = {}): Promise<void> {
      await running.stop();
      await Object.assign(
        running,
        untilEndOfFile(() => launch(options)),
      ).started;
      if ((options.ready ?? first.ready) !== false) await running.ready();
    },
  };
  running.url = (await launched.started) ?? '';
  if (first.ready !== false) await running.ready();
  return running;
}
