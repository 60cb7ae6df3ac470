import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import type { Scope } from '@muster/platform/runtime';

export interface TcpProxy {
  /** The target's URL with the proxy's port. */
  readonly url: string;
  readonly port: number;
  /** How many connections it has accepted. */
  readonly accepted: number;
  /** Nothing passes in either direction, not even the close of a connection. */
  cut(): void;
  /** A cut in one direction: the client hears the server, and is not heard. */
  mute(): void;
  /** What was sent during the cut arrives late and in order, as it would over TCP. */
  heal(): void;
  /** Closes every connection at both ends. What was held back is lost. */
  disconnect(): void;
}

/** A TCP proxy in front of a server on loopback. */
export async function startTcpProxy(scope: Scope, target: Readonly<{ url: string }>): Promise<TcpProxy> {
  const url = new URL(target.url);
  const targetPort = Number(url.port);
  const sockets = new Set<Socket>();
  let held: (() => void)[] | undefined;
  let holdsAnswers = false;
  let accepted = 0;

  function pass(step: () => void): void {
    if (held === undefined) step();
    else held.push(step);
  }

  function passAnswer(step: () => void): void {
    if (holdsAnswers) pass(step);
    else step();
  }

  function forward(from: Socket, to: () => Socket, send: typeof pass): void {
    sockets.add(from);
    from.on('data', (bytes) => send(() => to().write(bytes)));
    from.on('end', () => send(() => to().end()));
    from.on('error', () => send(() => to().destroy()));
    from.on('close', () => sockets.delete(from));
  }

  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    accepted += 1;
    let upstream: Socket;
    // Steps run in order, so the target is dialled before anything is forwarded to it.
    pass(() => {
      upstream = connect({ host: '127.0.0.1', port: targetPort, allowHalfOpen: true, noDelay: true });
      forward(upstream, () => client, passAnswer);
    });
    forward(client, () => upstream, pass);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  url.port = String(port);

  function disconnect(): void {
    held?.splice(0);
    for (const socket of sockets) socket.destroy();
  }
  scope.defer(() => {
    server.close();
    disconnect();
  });

  return {
    url: url.href.replace(/\/$/, ''),
    port,
    get accepted() {
      return accepted;
    },
    cut() {
      held ??= [];
      holdsAnswers = true;
    },
    mute() {
      held ??= [];
    },
    heal() {
      const steps = held ?? [];
      held = undefined;
      holdsAnswers = false;
      for (const step of steps) step();
    },
    disconnect,
  };
}
