import { EventEmitter } from 'node:events';
import type { Network } from './network.ts';
import type { Process } from './process.ts';

/** As much of `dgram.Socket` as an agent's pings use. A cut loses what is sent. */
export class UdpSocket extends EventEmitter {
  #port = 0;

  constructor(
    private readonly network: Network,
    private readonly process: Process,
  ) {
    super();
  }

  bind({ port }: Readonly<{ port: number }>): void {
    this.process.machine.udp.set((this.#port = port), this);
    this.process.post(() => this.emit('listening'));
  }

  address(): { port: number } {
    return { port: this.#port };
  }

  send(bytes: Buffer, port: number, ip: string): void {
    const { network, process } = this;
    const peer = network.reach(process.machine, ip)?.udp.get(port);
    const from = { address: process.machine.ip };
    if (peer) network.scheduler.add(network.arrival(), peer.process, () => peer.emit('message', bytes, from));
  }

  close(): void {
    this.process.machine.udp.delete(this.#port);
  }
}
