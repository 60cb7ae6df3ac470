import { startService } from '@muster/testing';
import { dns } from '../index.ts';

export async function startDns(nats, { args = [], ...options } = {}) {
  const env = { MUSTER_NATS_URL: nats.url };
  const service = await startService(dns, { ...options, env, args: ['--dns-port', '0', ...args] });
  const { address } = JSON.parse(await service.waitForLine('answering queries'));
  return { ...service, port: Number(address.split(':')[1]) };
}
