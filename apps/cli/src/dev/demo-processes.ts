import { createServer, type AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { messageOf, MusterError, SECOND } from '@muster/contracts/core';
import { describeExit, spawnTethered, type TetheredProcess } from '@muster/platform/process';
import { KeyedMutex, listen, type Context } from '@muster/platform/runtime';
import { paint } from '../output/colour.ts';
import type { DemoWorkload } from './demo-fleet.ts';
import { bundledFile, entryFile } from './invocation.ts';
import { LOOPBACK } from './settings.ts';

/** Both fall between the flaky server's failures, and the second is well past the policy's stableAfter. */
const FIRST_CRASH_MS = 9 * SECOND;
const LATER_CRASH_MS = 41 * SECOND;

/** The demo's servers and agents. A server that an action restarts is this process's child too, and ends with it. */
export class DemoProcesses {
  readonly #children = new Map<string, TetheredProcess>();
  readonly #servers = new Map<string, { workload: DemoWorkload; port: number }>();
  readonly #restarts = new KeyedMutex();

  constructor(private readonly context: Context) {}

  pidOf(name: string): number {
    return this.#children.get(name)?.pid ?? NaN;
  }

  /** Gives the server's port, which a restart keeps. */
  async startServer(workload: DemoWorkload): Promise<number> {
    const { name, habit, needs } = workload;
    const earlier = this.#servers.get(name);
    const args = [
      ...[bundledFile('demo-server.js'), '--port', String(earlier?.port ?? 0)],
      ...(needs === undefined ? [] : ['--needs', String(this.#servers.get(needs)?.port)]),
      ...(habit === 'fails' ? ['--flaky'] : []),
      ...(habit === 'crashes' ? ['--crash-after', String(earlier ? LATER_CRASH_MS : FIRST_CRASH_MS)] : []),
    ];
    const port = await new Promise<number>((resolve, reject) => {
      void this.#start('server', name, args, (line) => resolve(Number(line))).exited.then((exit) => {
        reject(new MusterError('unavailable', `the demo's server ${name} ${describeExit(exit)} before it listened`));
      });
    });
    this.#servers.set(name, { workload, port });
    return port;
  }

  startAgent(name: string, flags: readonly string[]): void {
    this.#start('agent', name, [entryFile(), 'agent', ...flags, '--port', '0', '--log-level', this.context.log.level]);
  }

  /** Gives the command that restarts a server, once the server's name is added to it. */
  async serveRestarts(): Promise<string[]> {
    const server = createServer({ allowHalfOpen: true }, (socket) => {
      socket.on('error', () => socket.destroy());
      void text(socket.iterator({ destroyOnReturn: false }))
        .then((name) => this.#restarts.run(name, () => this.#restart(name)))
        .catch(messageOf)
        .then((answer) => socket.end(answer));
    });
    await listen(server, { host: LOOPBACK, port: 0 }, '--port');
    this.context.scope.defer(() => void server.close());
    const { port } = server.address() as AddressInfo;
    return [process.execPath, bundledFile('demo-restart.js'), LOOPBACK, String(port)];
  }

  async #restart(name: string): Promise<string> {
    const server = this.#servers.get(name);
    if (!server) return 'the demo has no such server';
    await this.#children.get(name)?.stop();
    const port = await this.startServer(server.workload);
    return `restarted ${name} on port ${port}, as process ${this.pidOf(name)}`;
  }

  #start(role: string, name: string, args: readonly string[], onOutput?: (line: string) => void): TetheredProcess {
    const { scope } = this.context;
    scope.signal.throwIfAborted();
    // The user's variables describe the user's own agent.
    const env = Object.fromEntries(Object.entries(process.env).filter(([key]) => !/^(MUSTER|ISTIO_META)_/.test(key)));
    const child = spawnTethered(process.execPath, args, {
      env,
      onLine: (line, stream) => (stream === 'stdout' ? onOutput?.(line) : process.stderr.write(`${line}\n`)),
    });
    this.#children.set(name, child);
    const life = scope.child();
    life.defer(() => child.stop());
    void child.exited.then((exit) => {
      void life.end();
      if (!scope.isOver()) process.stdout.write(`${paint('dim', `The ${role} ${name} ${describeExit(exit)}.`)}\n`);
    });
    return child;
  }
}
