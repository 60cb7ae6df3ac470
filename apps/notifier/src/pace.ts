import { setImmediate } from 'node:timers/promises';
import pLimit from 'p-limit';

const turns = pLimit(32);

/** Lets a few callers go on in each turn of the event loop, so that no burst of requests keeps the lease from being renewed. */
export const takeTurn = (): Promise<void> => turns(() => setImmediate());
