import type { Socket } from 'node:dgram';
import type { Peering } from '@muster/agent/session';
import { messageOf } from '@muster/contracts/core';
import { splitAddress, Watcher, type PeerView } from '@muster/domain/peers';
import type { Bus } from '@muster/platform/nats';
import { Emitter, hostAndPort, type CancelTimer, type Scope } from '@muster/platform/runtime';
import { askKernel } from './kernel.ts';
import { openPingSocket } from './ping-socket.ts';

/** All that a ping holds. It is never answered, so the socket gives a stranger nothing. */
const PING = Buffer.from([1]);

type Endpoint = ReturnType<typeof splitAddress>;

export interface PeerSettings {
  readonly advertise: string | undefined;
  readonly peerPort: number | undefined;
}

/** Pings the hosts that it is told to, and finds out which of them have died. None of that crosses the bus. */
export class Peers implements Peering {
  readonly changes = new Emitter();
  address = Promise.resolve('');
  view: PeerView;
  readonly #watcher = new Watcher();
  /** On the machine's clock, as the network is. */
  readonly #scope: Scope;
  #peers = new Map<string, Endpoint>();
  #ip: string | undefined;
  #socket: Socket | undefined;
  #cancelStep: CancelTimer | undefined;

  /** It must hear of a connection before the reporter does. */
  constructor(
    private readonly bus: Bus,
    { advertise, peerPort }: PeerSettings,
  ) {
    const scope = (this.#scope = bus.scope);
    this.view = this.#watcher.view;
    bus.changes.on(scope, (connected) => {
      const ip = connected ? (advertise ?? bus.localAddress) : undefined;
      if (ip === undefined || ip === this.#ip) return;
      this.#ip = ip;
      this.address = this.address.then(() => this.#listen(ip, peerPort));
    });
    scope.defer(async () => {
      this.#cancelStep?.();
      await this.address;
      this.#socket?.close();
    });
  }

  assign(peers: readonly string[], checksum: number): void {
    this.#peers = new Map(peers.map((address) => [address, splitAddress(address)]));
    this.#watcher.assign(peers, checksum);
    this.#step();
  }

  async #listen(ip: string, port: number | undefined): Promise<string> {
    const { log } = this.bus.context;
    this.#socket?.close();
    this.#socket = undefined;
    try {
      const socket = (this.#socket = await openPingSocket(ip, port));
      socket.on('message', (_message, from) => this.#hear(from.address));
      const address = hostAndPort(ip, socket.address().port);
      log.info({ address }, "taking other agents' pings");
      return address;
    } catch (error) {
      this.#ip = undefined;
      const reason = `${messageOf(error)}; check --advertise and --peer-port`;
      log.warn({ reason }, "cannot take other agents' pings, so only its lease will show if this host dies");
      return '';
    }
  }

  /** A NAT may have changed the port. */
  #hear(from: string): void {
    for (const [address, { ip }] of this.#peers)
      if (ip === from) this.#watcher.hear(address, this.#scope.clock.monotonic());
    if (this.view.suspected !== 0) this.#review();
  }

  readonly #step = (): void => {
    const { clock } = this.#scope;
    this.#cancelStep?.();
    if (this.#scope.isOver()) return;
    const now = clock.monotonic();
    const { ping, ask, wakeAt } = this.#watcher.step(now);
    for (const [address, endpoint] of this.#peers) {
      if (ping.includes(address)) this.#socket?.send(PING, endpoint.port, endpoint.ip);
      if (ask.includes(address)) void this.#ask(address, endpoint, now);
    }
    // A timer may fire a millisecond early.
    if (wakeAt < Infinity) this.#cancelStep = clock.after(Math.ceil(wakeAt - now) + 1, this.#step);
    this.#review();
  };

  async #ask(address: string, { ip, port }: Endpoint, askedAt: number): Promise<void> {
    const { clock } = this.#scope;
    const outcome = await askKernel(clock, ip, port);
    if (outcome === 'answered') this.#watcher.takeAnswer(address, askedAt, clock.monotonic());
    else if (outcome === 'not-asked') this.#watcher.doubtItself(clock.monotonic());
    this.#review();
  }

  #review(): void {
    const [before, view] = [this.view, this.#watcher.view];
    if (
      view.peersChecksum === before.peersChecksum &&
      view.reached === before.reached &&
      view.suspected === before.suspected
    )
      return;
    this.view = view;
    this.changes.emit();
  }
}
