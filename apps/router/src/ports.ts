import { createServer } from 'node:net';
import { MusterError } from '@muster/contracts/core';
import { holdFreePort, listen } from '@muster/platform/runtime';
import type { RouterSettings } from './settings.ts';

async function tryPort(host: string, port: number, flag: string): Promise<void> {
  const server = createServer((socket) => socket.destroy());
  await listen(server, { host, port }, flag, '--bind');
  await new Promise((resolve) => server.close(resolve));
}

/** Names a port that cannot be had now, though HAProxy may bind it much later. Returns the port for HTTP. */
export async function checkPorts({ bind, httpPort, httpsPort, certificates, tcp }: RouterSettings): Promise<number> {
  const uses = [
    { port: httpPort, flag: '--http-port' },
    ...(certificates === undefined ? [] : [{ port: httpsPort, flag: '--https-port' }]),
    ...tcp.map(({ port }) => ({ port, flag: '--tcp' })),
  ];
  const taken = new Set<number>();
  for (const { port, flag } of uses) {
    if (taken.has(port)) throw new MusterError('usage', `${flag}: port ${port} has two uses; give each route its own`);
    taken.add(port);
  }
  for (const { port, flag } of uses) await tryPort(bind, port, flag);
  return httpPort === 0 ? holdFreePort(bind, '--bind') : httpPort;
}
