import { execFileSync, spawnSync } from 'node:child_process';
import { readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { spawnTethered, type TetheredProcess, type TetherOptions } from '@muster/platform/process';
import type { Scope } from '@muster/platform/runtime';
import { waitFor } from '../benchmark.ts';
import { scratchDir } from '../processes.ts';

/** This process's address on the bridge. */
export const HUB = '192.0.2.1';
const BRIDGE = 'hub';
const MARK = 'MUSTER_IN_OWN_NETWORK';

const ip = (...lines: string[]): void => void execFileSync('ip', ['-batch', '-'], { input: lines.join('\n') });

/** Runs this program again in a network namespace of its own, and exits as that does. There it returns. It needs root. */
export function enterOwnNetwork(): void {
  if (process.env[MARK] === undefined) {
    const command = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
    const env = { ...process.env, [MARK]: 'true' };
    process.exit(spawnSync('unshare', ['--net', ...command], { env, stdio: 'inherit' }).status ?? 1);
  }
  ip('link set lo up', `link add ${BRIDGE} type bridge`, `addr add ${HUB}/24 dev ${BRIDGE}`);
  // A bridge would otherwise take the lowest address among its links, and change it when that one is cut.
  ip(`link set ${BRIDGE} address 02:00:00:00:00:01 up`);
}

/** A network namespace on the bridge. It lasts as long as its processes. */
export class NetworkHost {
  readonly name: string;
  readonly address: string;

  private constructor(
    private readonly scope: Scope,
    number: number,
    private readonly pid: number,
  ) {
    this.name = `vm-${number}`;
    this.address = `192.0.2.${10 + number}`;
  }

  static async start(scope: Scope, number: number): Promise<NetworkHost> {
    const holder = spawnTethered('unshare', ['--net', 'sleep', 'infinity']);
    scope.defer(() => holder.stop(0));
    const namespaceOf = (pid: number): string => readlinkSync(`/proc/${pid}/ns/net`);
    await waitFor('a network namespace', () => namespaceOf(holder.pid) !== namespaceOf(process.pid));
    const host = new NetworkHost(scope, number, holder.pid);
    ip(
      `link add ${host.name} type veth peer name eth0 netns ${holder.pid}`,
      `link set ${host.name} master ${BRIDGE} up`,
    );
    scope.defer(() => ip(`link del ${host.name}`));
    host.#run(['ip', '-batch', '-'], `link set lo up\naddr add ${host.address}/24 dev eth0\nlink set eth0 up`);
    return host;
  }

  spawn(command: readonly string[], options?: TetherOptions): TetheredProcess {
    const child = spawnTethered('nsenter', [`--net=/proc/${this.pid}/ns/net`, ...command], options);
    this.scope.defer(() => child.stop(0));
    return child;
  }

  /** As a loss of power looks from outside: nothing comes back, not even a refusal. */
  cut(): void {
    ip(`link set ${this.name} nomaster`);
  }

  mend(): void {
    ip(`link set ${this.name} master ${BRIDGE}`);
  }

  /** From now on it cannot reach that address, and can all others. */
  cutFrom(address: string): void {
    this.#run(['ip', 'route', 'add', 'unreachable', address]);
  }

  /** Until the scope ends, drops the packets that these matches of nftables select. */
  drop(scope: Scope, matches: Readonly<{ input: string; output: string }>): void {
    const chains = Object.entries(matches).map(([hook, match]) => {
      const link = hook === 'input' ? 'iifname' : 'oifname';
      return `chain ${hook} { type filter hook ${hook} priority 0; ${link} eth0 ${match} drop; }`;
    });
    this.#run(['nft', '-f', '-'], `table ip faults {\n${chains.join('\n')}\n}\n`);
    scope.defer(() => this.#run(['nft', 'delete table ip faults']));
  }

  /** Until the scope ends, delays each packet by up to twice this long, both ways. It needs VDE's programs, not netem. */
  async jitter(scope: Scope, ms: number): Promise<void> {
    const [near, far, side] = ['near', 'far', 'side'].map((word) => `${word}-${this.name}`) as [string, string, string];
    const socket = join(await scratchDir(scope), 'vde');
    ip(...[near, far].map((tap) => `tuntap add ${tap} mode tap`), `link add ${side} up type bridge`);
    scope.defer(() => ip(...[near, far, side].map((link) => `link del ${link}`)));
    const commands = [
      ['vde_switch', '--hub', '--tap', near, '--sock', socket],
      ['wirefilter', '-v', `${socket}:tap://${far}`, '-d', `${ms}+${ms}`],
    ];
    for (const [program = '', ...args] of commands) {
      const child = spawnTethered(program, args);
      scope.defer(() => child.stop(0));
      await scope.sleep(200);
    }
    ip(
      `link set ${near} master ${side} up`,
      `link set ${far} master ${BRIDGE} up`,
      `link set ${this.name} master ${side}`,
    );
    scope.defer(() => this.mend());
  }

  #run(command: readonly string[], input?: string): void {
    execFileSync('nsenter', [`--net=/proc/${this.pid}/ns/net`, ...command], { input });
  }
}
