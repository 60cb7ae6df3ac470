import { describeExit, spawnTethered, type TetheredProcess } from '@muster/platform/process';
import { reservePort, startTcpProxy, type TcpProxy } from '@muster/testing/lab';
import { fetch } from 'undici';
import { sumOfMetric } from '../metrics.ts';
import { megabytesOf } from '../usage.ts';
import { logLine, type Stage } from './stage.ts';
import { until } from './until.ts';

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
    private readonly args: () => readonly string[],
    readonly url: string,
    readonly proxies: readonly TcpProxy[],
  ) {}

  /** `args` is asked at each start. */
  static async start(stage: Stage, name: string, args: () => readonly string[], scheme = 'http'): Promise<Program> {
    const port = await reservePort();
    const { proxies, natsUrl } = await startProxies(stage);
    const all = (): string[] => [...args(), '--port', String(port), '--nats-url', natsUrl];
    const program = new Program(stage, name, all, `${scheme}://127.0.0.1:${port}`, proxies);
    stage.scope.defer(() => program.kill());
    program.start();
    return program;
  }

  /** Undefined from when it is told to end. */
  get pid(): number | undefined {
    return this.#process?.pid;
  }

  /** Does nothing if it runs. */
  start(): void {
    const { stage } = this;
    if (this.#process || stage.scope.isOver()) return;
    const clock = `data:text/javascript,const now = Date.now; Date.now = () => now() + ${this.skewMs};`;
    const child = spawnTethered(process.execPath, ['--import', clock, stage.installed.command, ...this.args()], {
      onLine: (line) => logLine(stage, this.name, line),
    });
    this.#process = child;
    void child.exited.then((exit) => {
      if (this.#process === child) stage.abort(new Error(`${this.name} ${describeExit(exit)} by itself`));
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

  /** Settles once it is ready again. */
  async restart(): Promise<void> {
    await this.stop();
    this.start();
    await this.whenReady();
  }

  signal(signal: NodeJS.Signals): void {
    this.#process?.signal(signal);
  }

  async isReady(): Promise<boolean> {
    return (await this.#get('/healthz/ready')) !== undefined;
  }

  async whenReady(): Promise<void> {
    await until(`${this.name} to be ready`, this.stage, () => this.isReady());
  }

  async isLeader(): Promise<boolean> {
    return sumOfMetric((await this.#get('/metrics')) ?? '', 'leader') === 1;
  }

  get memoryMb(): number {
    return this.#process ? Math.round(megabytesOf(this.#process.pid)) : 0;
  }

  /** Undefined unless it succeeds. */
  #get(path: string): Promise<string | undefined> {
    return fetch(this.url + path, { dispatcher: this.stage.dispatcher, signal: AbortSignal.timeout(1000) })
      .then((response) => response.text().then((text) => (response.ok ? text : undefined)))
      .catch(() => undefined);
  }
}
