import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, MusterError, SECOND } from '@muster/contracts/core';
import { describeExit, spawnTethered, type TetheredProcess } from '@muster/platform/process';
import type { Context, Scope } from '@muster/platform/runtime';
import type { Routes } from '../routes.ts';
import type { RouterSettings } from '../settings.ts';
import { CONFIG_FILE, renderFiles, type ConfigFacts } from './config.ts';
import { makeFolder } from './folder.ts';
import { RuntimeState } from './runtime-state.ts';
import { AdminConnection, runCommands } from './socket.ts';

const TIMEOUT_MS = 10 * SECOND;
const START_TIMEOUT_MS = 60 * SECOND;
const COMMANDS_AT_ONCE = 500;
const DRAIN_POLL_MS = 100;
const LINES_KEPT = 8;
const SESSION = /^(0x[\da-f]+): .* be=(\S+) srv=(\S+)/gm;
const SUCCESS = /^$|New server registered/;

export type HaproxySettings = RouterSettings & Readonly<{ binary: string; env: NodeJS.ProcessEnv }>;

/** A client's request or TCP connection, and the BACKEND/SERVER that it goes to. */
export type Session = Readonly<{ path: string; close(): Promise<unknown> }>;

interface Options extends HaproxySettings, ConfigFacts {
  /** No two of a router's processes have the same. */
  readonly number: number;
  /** It has ended unasked, or can no longer be kept in step. */
  readonly onFailure: (reason: string) => void;
}

/** One HAProxy process. It starts with the routes as they are when this is made, and is told each change since. */
export class HaproxyProcess {
  /** Ends with the process. */
  readonly scope: Scope;
  /** Ends when it is no longer kept in step. */
  readonly #following: Scope;
  readonly #folder: string;
  readonly #socketName: string;
  readonly #files: Readonly<Record<string, string>>;
  readonly #runtime: RuntimeState;
  readonly #retired = new Set<string>();
  readonly #lastLines: string[] = [];
  #process: TetheredProcess | undefined;
  #isUpdating = true;
  /** Once it drains. */
  #admin: AdminConnection | undefined;

  constructor(
    private readonly context: Context,
    routes: Routes,
    private readonly options: Options,
  ) {
    const { env, isOpen, number } = options;
    this.scope = context.scope.child();
    this.#folder = makeFolder(this.scope, env);
    this.#following = this.scope.child();
    // A successor takes over every socket whose name it shares, and this one is not for it.
    this.#socketName = `${number}.sock`;
    this.#files = renderFiles(routes, options, this.#socketName);
    this.#runtime = new RuntimeState(isOpen ? [...routes.http, ...routes.tcp.map(({ backend }) => backend)] : []);
    routes.changes.on(this.#following, ({ backend, server }) => {
      this.#runtime.note(backend, server);
      if (this.#isUpdating) return;
      this.#isUpdating = true;
      // The change may be one of many in this turn.
      queueMicrotask(() => void this.#update());
    });
  }

  /** Returns once it serves and is up to date. It shares the listening sockets of its predecessor, so none closes. */
  async start(predecessor: HaproxyProcess | undefined): Promise<void> {
    await Promise.all(Object.entries(this.#files).map(([name, text]) => writeFile(join(this.#folder, name), text)));
    if (predecessor && (await this.#spawn(['-c']).exited).code !== 0) {
      throw new MusterError('invalid', `HAProxy refuses its configuration: ${this.#lastOutput}`);
    }
    const child = (this.#process = this.#spawn(['-db', ...(predecessor ? ['-x', predecessor.#socket] : [])]));
    let ending = 'did not start in time';
    void child.exited.then((exit) => {
      ending = describeExit(exit);
      const wasFollowing = !this.#following.isOver();
      void this.scope.end();
      if (wasFollowing) this.options.onFailure(`HAProxy ${ending}`);
    });

    const deadline = this.scope.clock.monotonic() + START_TIMEOUT_MS;
    while ((await this.whySilent(TIMEOUT_MS)) !== undefined) {
      if (this.scope.isOver() || this.scope.clock.monotonic() > deadline) {
        throw new MusterError('unavailable', `HAProxy ${ending}: ${this.#lastOutput}`);
      }
      await this.scope.sleep(5);
    }
    await this.#send();
    void this.#update();
    void this.#deleteRetired();
  }

  /** Undefined if it answers on its admin socket, where no client's connection counts. */
  whySilent(timeoutMs: number): Promise<string | undefined> {
    return runCommands(this.#socket, ['show version'], timeoutMs).then(() => undefined, messageOf);
  }

  /** It has been told of every change. */
  get isCurrent(): boolean {
    return !this.#isUpdating && !this.#following.isOver();
  }

  async sessions(): Promise<Session[]> {
    const admin = this.#admin;
    const run = async (command: string): Promise<string> => admin?.run(command) ?? (await this.#run([command])).join();
    return Array.from((await run('show sess')).matchAll(SESSION), ([, id = '', backend = '', server = '']) => ({
      path: `${backend}/${server}`,
      // A process that drains refuses every command that names a server.
      close: () => run(admin ? `shutdown session ${id}` : `shutdown sessions server ${backend}/${server}`),
    }));
  }

  /** It takes no more connections, and ends when those it has are done. */
  async drain(): Promise<void> {
    void this.#following.end();
    const admin = (this.#admin = new AdminConnection(this.#socket));
    await Promise.race([admin.run('show version').catch(() => undefined), this.scope.sleep(SECOND)]);
    this.#process?.signal('SIGUSR1');
    // This connection would keep it alive too.
    const isBusy = async (): Promise<boolean> =>
      /^CurrConns: [1-9]/m.test(await admin.run('show info').catch(() => ''));
    do await this.scope.sleep(DRAIN_POLL_MS);
    while (!this.scope.isOver() && (await isBusy()));
    admin.close();
    await this.#process?.exited;
  }

  get #socket(): string {
    return join(this.#folder, this.#socketName);
  }

  get #lastOutput(): string {
    const output = this.#lastLines.join(' ');
    return output.includes('FD limit') ? `${output} Lower --max-connections, or raise "ulimit -n".` : output;
  }

  #spawn(args: readonly string[]): TetheredProcess {
    const child = spawnTethered(this.options.binary, [...args, '-f', CONFIG_FILE], {
      cwd: this.#folder,
      // It faces the network, so it does not get the router's credential.
      env: { PATH: this.options.env.PATH },
      onLine: (line) => {
        this.context.log.debug({ line }, 'HAProxy says');
        if (!line.startsWith('[NOTICE]') && this.#lastLines.push(line) > LINES_KEPT) this.#lastLines.shift();
      },
    });
    this.scope.defer(() => {
      child.signal('SIGKILL');
      return child.exited;
    });
    return child;
  }

  async #update(): Promise<void> {
    try {
      while (this.#runtime.isStale && !this.#following.isOver()) await this.#send();
      this.#isUpdating = false;
    } catch (error) {
      if (this.#following.isOver()) return;
      // What it has and has not done is unknown, so only a new process can be trusted.
      void this.#following.end();
      this.options.onFailure(messageOf(error));
    }
  }

  async #send(): Promise<void> {
    const { commands, retired } = this.#runtime.takeUpdate();
    const answers = await this.#run(commands);
    const refused = answers.findIndex((answer) => !SUCCESS.test(answer));
    if (refused >= 0) throw new Error(`HAProxy answers "${commands[refused] ?? ''}" with "${answers[refused] ?? ''}"`);
    for (const path of retired) this.#retired.add(path);
  }

  /** HAProxy refuses to delete a server that still has connections, which is what lets them finish. */
  async #deleteRetired(): Promise<void> {
    while (!this.#following.isOver()) {
      const paths = [...this.#retired];
      const answers = await this.#run(paths.map((path) => `del server ${path}`)).catch((): string[] => []);
      for (const [index, path] of paths.entries()) {
        if (/Server deleted|No such server/.test(answers[index] ?? '')) this.#retired.delete(path);
      }
      await this.#following.sleep(SECOND);
    }
  }

  async #run(commands: readonly string[]): Promise<string[]> {
    const answers: string[] = [];
    for (let from = 0; from < commands.length; from += COMMANDS_AT_ONCE) {
      answers.push(...(await runCommands(this.#socket, commands.slice(from, from + COMMANDS_AT_ONCE), TIMEOUT_MS)));
    }
    return answers;
  }
}
