// Replaces all of Node through which a program could tell one run from another, or reach beyond the simulation.
import crypto from 'node:crypto';
import dgram from 'node:dgram';
import { syncBuiltinESMExports } from 'node:module';
import net from 'node:net';
import timers from 'node:timers/promises';
import { nuid } from '@nats-io/transport-node';
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import type { Network } from './network.ts';
import type { Process } from './process.ts';
import { TcpSocket } from './tcp.ts';
import { Timer } from './timer.ts';
import { UdpSocket } from './udp.ts';

/** The date at which every simulation begins. */
export const START = Date.UTC(2030, 0, 1);
/** What a turn of the event loop takes. */
const TURN_MS = 0.02;

type Action = () => void;

/** There is no way back, so the simulator has a thread of its own. */
export function replaceBuiltins(network: Network, seed: number): void {
  const current = (): Process => {
    if (network.scheduler.current) return network.scheduler.current;
    throw new Error('a timer, a socket or the time was asked for outside every simulated process');
  };
  replaceTime(current, () => START + network.scheduler.now);
  replaceChance(seed);
  replaceSockets(current, network);
  syncBuiltinESMExports();
}

function replaceTime(current: () => Process, trueTime: () => number): void {
  const start = (action: Action, ms = 0, repeats = false): Timer =>
    new Timer(current(), Math.max(1, ms), action, repeats);
  const cancel = (timer?: Timer): void => timer?.cancel();
  const soon = (action: Action): Timer => new Timer(current(), TURN_MS, action);
  Object.assign(globalThis, {
    setTimeout: start,
    setInterval: (action: Action, ms: number) => start(action, ms, true),
    setImmediate: soon,
    ...{ clearTimeout: cancel, clearInterval: cancel, clearImmediate: cancel },
  });
  Object.assign(timers, { setImmediate: () => new Promise<void>(soon) });
  Date.now = () => Math.floor(trueTime() + current().machine.skewMs);
  performance.now = () => current().monotonic();
  AbortSignal.timeout = (ms) => {
    const controller = new AbortController();
    start(() => controller.abort(new DOMException('The operation timed out', 'TimeoutError')), ms);
    return controller.signal;
  };
}

function replaceChance(seed: number): void {
  const generator = xoroshiro128plus(seed);
  Math.random = () => uniformFloat64(generator);
  const randomBytes = (length: number): Buffer => Buffer.from(Array.from({ length }, () => Math.random() * 256));
  const randomUUID = (): string =>
    randomBytes(16)
      .toString('hex')
      .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  Object.assign(crypto, { randomBytes, randomUUID });
  Object.assign(globalThis.crypto, { getRandomValues: (bytes: Uint8Array) => bytes.set(randomBytes(bytes.length)) });
  // The NATS client names its inboxes from it.
  nuid.reset();
}

function replaceSockets(current: () => Process, network: Network): void {
  const dial = (port: number, host: string, onConnect: Action): TcpSocket =>
    new TcpSocket(network, current(), host).once('connect', onConnect).connect(port);
  Object.assign(net, {
    createConnection: dial,
    connect: ({ port, host }: Readonly<{ port: number; host: string }>, onConnect: Action) =>
      dial(port, host, onConnect),
  });
  Object.assign(dgram, { createSocket: () => new UdpSocket(network, current()) });
}
