import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';

/**
 * Free ports on loopback, for programs that cannot pick their own. They lie below the range from which the kernel
 * hands out ports, so no outgoing connection takes one before it is used, or while its server restarts.
 */
export async function freePorts(count: number): Promise<number[]> {
  const ports = new Set<number>();
  while (ports.size < count) {
    const port = randomInt(12_000, 32_000);
    const server = createServer();
    const isFree = await new Promise((resolve) => {
      server.once('error', () => resolve(false)).listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
    });
    if (isFree) ports.add(port);
  }
  return [...ports];
}
