import { once } from 'node:events';
import { constants, open, stat } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { systemCodeOf } from '@muster/contracts/core';

export type Unlock = () => Promise<void>;

/**
 * Takes a directory for one holder, or gives undefined if another has it.
 * The kernel keeps the lock and drops it when the process ends, so it is never stale.
 */
export async function lockDirectory(directory: string): Promise<Unlock | undefined> {
  try {
    return await (process.platform === 'linux' ? lockByAbstractSocket(directory) : lockByOpenFlag(directory));
  } catch (error) {
    if (['EADDRINUSE', 'EAGAIN'].includes(systemCodeOf(error) ?? '')) return undefined;
    throw error;
  }
}

/** Node has no flock. The socket is named after the inode, so that every path to the directory meets one lock. */
async function lockByAbstractSocket(directory: string): Promise<Unlock> {
  const { dev, ino } = await stat(directory, { bigint: true });
  // While the directory is open, no new one can be given its inode.
  const handle = await open(directory);
  const server = createServer((socket) => socket.destroy()).unref();
  try {
    // Node versions differ in whether they pad the name, so it fills the address.
    await once(server.listen(`\0muster-lock-${dev}-${ino}`.padEnd(107, '-')), 'listening');
  } catch (error) {
    await handle.close();
    throw error;
  }
  return async () => {
    await new Promise((resolve) => server.close(resolve));
    await handle.close();
  };
}

/** macOS and the BSDs take a flock while opening. Node has no name for the flag. */
const O_EXLOCK = 0x20;

async function lockByOpenFlag(directory: string): Promise<Unlock> {
  const file = await open(join(directory, 'lock'), constants.O_CREAT | constants.O_NONBLOCK | O_EXLOCK);
  return () => file.close();
}
