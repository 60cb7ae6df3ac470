import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeExit, spawnTethered, type TetheredProcess } from '@muster/platform/process';
import type { Scope } from '@muster/platform/runtime';
import { reservePort, startTcpProxy, type NatsCluster, type TcpProxy } from '@muster/testing/lab';
import { sumOfMetric } from '../metrics.ts';
import { megabytesOf } from '../usage.ts';
import type { Dice } from './dice.ts';
import type { Note } from './history.ts';

/** What all parts of a run share. */
export interface Stage {
  readonly scope: Scope;
  readonly cluster: NatsCluster;
  /** The file of the built command. */
  readonly command: string;
  readonly dice: Dice;
  readonly note: Note;
  /** Tells whoever watches the run. */
  readonly say: (line: string) => void;
  /** Holds the logs and the history. */
  readonly folder: string;
  /** Ends the run as failed. */
  readonly abort: (error: unknown) => void;
}

/** One client's own way to each NATS server. */
export async function startProxies({ scope, cluster }: Stage): Promise<{ proxies: TcpProxy[]; natsUrl: string }> {
  const proxies = await Promise.all(cluster.servers.map((server) => startTcpProxy(scope, server)));
  return { proxies, natsUrl: proxies.map(({ url }) => url).join() };
}

/** A service's replica or an agent: the built command, in a process of its own, on a port that it keeps. */
export class Program {
  /** Added to its clock when it next starts. */
  skewMs = 0;
  #process: TetheredProcess | undefined;

  private constructor(
    private readonly stage: Stage,
    readonly name: string,
    private readonly args: readonly string[],
    readonly url: string,
    readonly proxies: readonly TcpProxy[],
  ) {}

  static async start(stage: Stage, name: string, args: readonly string[]): Promise<Program> {
    const port = await reservePort();
    const { proxies, natsUrl } = await startProxies(stage);
    const all = [...args, '--port', String(port), '--nats-url', natsUrl];
    const program = new Program(stage, name, all, `http://127.0.0.1:${port}`, proxies);
    stage.scope.defer(() => program.kill());
    program.start();
    return program;
  }

  /** Does nothing if it runs. */
  start(): void {
    if (this.#process || this.stage.scope.isOver()) return;
    const clock = `data:text/javascript,const now = Date.now; Date.now = () => now() + ${this.skewMs};`;
    const child = spawnTethered(process.execPath, ['--import', clock, this.stage.command, ...this.args], {
      onLine: (line) => appendFileSync(join(this.stage.folder, `${this.name}.log`), `${line}\n`),
    });
    this.#process = child;
    void child.exited.then((exit) => {
      if (this.#process === child) this.stage.abort(new Error(`${this.name} ${describeExit(exit)} by itself`));
    });
  }

  kill(): Promise<void> {
    return this.stop(0);
  }

  async stop(graceMs?: number): Promise<void> {
    const child = this.#process;
    this.#process = undefined;
    if (graceMs === 0) child?.signal('SIGKILL');
    await child?.stop(graceMs);
  }

  signal(signal: 'SIGSTOP' | 'SIGCONT'): void {
    this.#process?.signal(signal);
  }

  async isReady(): Promise<boolean> {
    return (await this.#get('/healthz/ready'))?.ok ?? false;
  }

  async isLeader(): Promise<boolean> {
    return sumOfMetric((await (await this.#get('/metrics'))?.text()) ?? '', 'leader') === 1;
  }

  get memoryMb(): number {
    return this.#process ? Math.round(megabytesOf(this.#process.pid)) : 0;
  }

  #get(path: string): Promise<Response | undefined> {
    return fetch(this.url + path, { signal: AbortSignal.timeout(1000) }).catch(() => undefined);
  }
}
