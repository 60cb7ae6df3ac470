import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';

const LOWEST = 12_000;
const LANES = 8;
const LANE_WIDTH = 2_500;

/** Each of vitest's workers has a lane to itself, and goes round it. */
const laneStart = LOWEST + (Number(process.env.VITEST_POOL_ID ?? 0) % LANES) * LANE_WIDTH;
let turn = randomInt(LANE_WIDTH);

/**
 * A free port on loopback that stays the caller's while nothing listens on it: before a server starts, while it
 * restarts, and after it has stopped. Port 0 gives no such thing, as the kernel hands a closed port to the next who
 * asks. This one lies below the kernel's range, and no other worker is given it.
 */
export async function freePort(): Promise<number> {
  for (let tries = 0; tries < LANE_WIDTH; tries++) {
    const port = laneStart + (turn++ % LANE_WIDTH);
    if (await isFree(port)) return port;
  }
  throw new Error(`None of the ${LANE_WIDTH} ports from ${laneStart} can be listened on; stop what is using them`);
}

export const freePorts = (count: number): Promise<number[]> => Promise.all(Array.from({ length: count }, freePort));

function isFree(port: number): Promise<boolean> {
  const server = createServer();
  return new Promise((resolve) => {
    server.once('error', () => resolve(false)).listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
}
