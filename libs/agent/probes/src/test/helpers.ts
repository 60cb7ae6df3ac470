import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Check } from '@muster/contracts';
import { systemClock } from '@muster/platform/runtime';
import { onTestFinished } from 'vitest';
import { probeOnce } from '../probe.ts';

export const run = (check, { clock = systemClock, ports = {}, guard, signal = new AbortController().signal } = {}) =>
  probeOnce(
    clock,
    { check: Check.create({ timeoutSeconds: 30, ...check }), target: { address: '', ports }, guard },
    signal,
  );

/** The port, as a check names it. */
export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections?.();
  });
  return String(server.address().port);
}

/** A new key and its certificate, for web.test and 127.0.0.1. */
export function selfSigned() {
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout -'.split(' ');
  const names = ['-subj', `/CN=${randomUUID()}`, '-addext', 'subjectAltName=DNS:web.test,IP:127.0.0.1'];
  const pem = execFileSync('openssl', [...request, ...names], { stdio: 'pipe', encoding: 'utf8' });
  return { key: pem, cert: pem.slice(pem.indexOf('-----BEGIN CERTIFICATE')).trim() };
}
