import { once } from 'node:events';
import { Check } from '@muster/contracts';
import { systemClock } from '@muster/platform/runtime';
import { onTestFinished } from 'vitest';
import { probeOnce } from '../probe.ts';

export const run = (check, { clock = systemClock, ports = {}, signal = new AbortController().signal } = {}) =>
  probeOnce(clock, { check: Check.create({ timeoutSeconds: 30, ...check }), target: { address: '', ports } }, signal);

/** The port, as a check names it. */
export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections?.();
  });
  return String(server.address().port);
}
