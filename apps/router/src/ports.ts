import { createServer } from 'node:net';
import { MusterError } from '@muster/contracts/core';
import { holdFreePort, listen } from '@muster/platform/runtime';
import type { RouterSettings } from './settings.ts';

async function tryPort(host: string, port: number, flag: string): Promise<number> {
  const server = createServer((socket) => socket.destroy());
  await listen(server, { host, port }, flag, '--bind');
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Names a port that cannot be had now, though HAProxy may bind it much later. Returns the port for HTTP. */
export async function checkPorts({ bind, httpPort, tcp }: RouterSettings): Promise<number> {
  const twice = [httpPort, ...tcp.map(({ port }) => port)].find((port, index, all) => all.indexOf(port) < index);
  if (twice !== undefined) throw new MusterError('usage', `--tcp: port ${twice} has two uses; give each route its own`);
  for (const { port } of tcp) await tryPort(bind, port, '--tcp');
  return httpPort === 0 ? holdFreePort(bind, '--bind') : tryPort(bind, httpPort, '--http-port');
}
