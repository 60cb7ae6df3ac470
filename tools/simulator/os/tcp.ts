import { EventEmitter } from 'node:events';
import { SECOND } from '@muster/contracts/core';
import type { Network } from './network.ts';
import type { Handle, Process } from './process.ts';

export interface Listener {
  readonly process: Process;
  readonly accept: (socket: TcpSocket) => void;
}

/** One end of a connection, with as much of `net.Socket` as Muster and the NATS client use. A cut holds back what is sent. */
export class TcpSocket extends EventEmitter implements Handle {
  destroyed = false;
  #peer: TcpSocket | undefined;
  /** What the other end is yet to be told, in order. */
  #unsent: ((peer: TcpSocket) => void)[] = [];
  #lastArrival = 0;

  constructor(
    private readonly network: Network,
    private readonly process: Process,
    readonly remoteAddress: string,
  ) {
    super();
    process.handles.add(this);
  }

  get localAddress(): string {
    return this.process.machine.ip;
  }

  /** A kernel answers, with an accept or a refusal, however its processes are. */
  connect(port: number, retryMs = SECOND): this {
    const { network, process } = this;
    const machine = network.reach(process.machine, this.remoteAddress);
    const listener = machine?.tcp.get(port);
    if (this.destroyed) return this;
    if (!machine || !network.reach(machine, this.localAddress))
      process.post(() => this.connect(port, 2 * retryMs), retryMs);
    else if (!listener?.process.isAlive) network.scheduler.add(network.arrival(), process, () => this.#refuse());
    else {
      const peer = (this.#peer = new TcpSocket(network, listener.process, this.localAddress));
      peer.#peer = this;
      peer.#send(() => this.emit('connect'));
      this.#send(() => listener.accept(peer));
    }
    return this;
  }

  write(bytes: Uint8Array, done?: () => void): void {
    const copy = Buffer.from(bytes);
    if (!this.destroyed && copy.length > 0) this.#send((peer) => peer.destroyed || peer.emit('data', copy));
    done?.();
  }

  destroy(): void {
    if (this.destroyed) return;
    this.destroyed = true;
    this.process.handles.delete(this);
    this.process.post(() => this.emit('close'));
    this.#send((peer) => peer.destroy());
  }

  release(isLossy: boolean): void {
    if (isLossy) this.#unsent = [];
    this.destroy();
  }

  resetAndDestroy(): void {
    this.release(true);
  }

  setNoDelay(): this {
    return this;
  }

  unref(): this {
    return this;
  }

  #refuse(): void {
    if (!this.destroyed) this.emit('error', Object.assign(new Error('connection refused'), { code: 'ECONNREFUSED' }));
    this.destroy();
  }

  #send(arrive: (peer: TcpSocket) => void): void {
    this.#unsent.push(arrive);
    this.#flush();
  }

  readonly #flush = (): void => {
    const [{ network, process }, peer] = [this, this.#peer];
    if (!peer) return;
    if (!network.reach(process.machine, this.remoteAddress)) return network.whenChanged(this.#flush);
    this.#lastArrival = Math.max(this.#lastArrival, network.arrival());
    for (const arrive of this.#unsent.splice(0))
      network.scheduler.add(this.#lastArrival, peer.process, () => arrive(peer));
  };
}
