import { startNats, startService } from '@muster/testing';
import { gateway } from '../index.ts';

/** A gateway with a NATS of its own, and no other service. */
export async function startGateway({ env = {}, ...options } = {}) {
  const nats = await startNats();
  const service = await startService(gateway, { ...options, env: { MUSTER_NATS_URL: nats.url, ...env } });
  return Object.assign(service, { nats });
}
