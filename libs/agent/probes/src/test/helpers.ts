import { once } from 'node:events';
import { Check } from '@muster/contracts';
import { reservePort } from '@muster/testing/lab';
import { onTestFinished } from 'vitest';
import { probeOnce } from '../probe.ts';

export const run = (check, { ports = {}, signal = new AbortController().signal } = {}) =>
  probeOnce(Check.create({ timeoutSeconds: 30, ...check }), { address: '', ports }, signal);

/** The port, as a check names it. */
export async function listen(server) {
  await once(server.listen(await reservePort(), '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections?.();
  });
  return String(server.address().port);
}
