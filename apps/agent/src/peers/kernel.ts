import { connect } from 'node:net';
import { systemCodeOf } from '@muster/contracts/core';
import type { Clock } from '@muster/platform/runtime';

/** The kernel would repeat the question after a second, and the watcher has asked anew by then. */
const PATIENCE_MS = 900;
const NO_ANSWER = ['EHOSTUNREACH', 'ENETUNREACH', 'EHOSTDOWN', 'ETIMEDOUT'];

/**
 * Asks whether a host is up, by opening a TCP connection. Nothing has to listen, since a refusal is an answer too.
 * `not-asked` is this host's own failure, such as a lack of sockets.
 */
export function askKernel(clock: Clock, host: string, port: number): Promise<'answered' | 'unanswered' | 'not-asked'> {
  return new Promise((resolve) => {
    const socket = connect({ host, port }, () => {
      resolve('answered');
      socket.resetAndDestroy();
    });
    socket.unref();
    socket.on('error', (error) => {
      const code = systemCodeOf(error) ?? '';
      resolve(/^ECONN(REFUSED|RESET)$/.test(code) ? 'answered' : NO_ANSWER.includes(code) ? 'unanswered' : 'not-asked');
    });
    const cancel = clock.after(PATIENCE_MS, () => socket.destroy());
    socket.on('close', () => {
      cancel();
      resolve('unanswered');
    });
  });
}
