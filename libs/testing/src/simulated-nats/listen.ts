import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { dirname, join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import type { NatsServer } from '@muster/platform/nats-server';
import { Scope } from '@muster/platform/runtime';
import type { Disk } from './jetstream.ts';
import { SimulatedNats } from './server.ts';

/** Serves the simulated NATS on loopback, in place of the real one, so that the same tests can be run on both. */
export async function listenAsNats({
  dataDir,
  port,
}: Readonly<{ dataDir: string; port: number }>): Promise<Omit<NatsServer, 'log'>> {
  const file = join(dataDir, 'jetstream', 'streams');
  const files = existsSync(file) ? (deserialize(readFileSync(file)) as Disk['files']) : (new Map() as Disk['files']);
  const scope = new Scope(console.error);
  const nats = new SimulatedNats(scope, { files, sync: (write) => write() });
  const sockets = new Set<Socket>();
  const listener = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket.on('error', () => socket.destroy()));
    nats.accept(socket);
  });
  await once(listener.listen(port, '127.0.0.1'), 'listening');
  scope.defer(() => {
    listener.close();
    for (const socket of sockets) socket.destroy();
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, serialize(files));
  });
  const exited = once(listener, 'close').then(() => ({ code: 0, signal: null }));
  return {
    ...{ url: `nats://127.0.0.1:${port}`, port, pid: process.pid, exited },
    stop: () => scope.end(),
    signal(signal) {
      if (signal === 'SIGKILL') void scope.end();
      else for (const socket of sockets) socket[signal === 'SIGSTOP' ? 'pause' : 'resume']();
    },
  };
}
