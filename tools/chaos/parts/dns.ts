import { Resolver } from 'node:dns/promises';
import { systemCodeOf } from '@muster/contracts/core';
import { reservePort } from '@muster/testing/lab';
import type { World } from '../world.ts';
import { outputView, type Running } from './part.ts';

export async function startDns({ services, crowd, archive }: World): Promise<Running> {
  const port = await reservePort();
  await services.start('dns', { replicas: 1, flags: ['--dns-port', String(port)] });
  const resolver = new Resolver({ timeout: 1000, tries: 1 });
  resolver.setServers([`127.0.0.1:${port}`]);
  const ask = (service: string): Promise<string[]> =>
    resolver.resolve4(`${service}.service.muster`).catch((error: unknown) => {
      if (systemCodeOf(error) === 'ENODATA') return [];
      throw error;
    });
  return {
    // An answer that it has given must not outlast a change.
    change: (round) => round.every(500, () => crowd.services.forEach((name) => void ask(name).catch(() => undefined))),
    views: { dns: outputView(archive, crowd.services, ask) },
  };
}
