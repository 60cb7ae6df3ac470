import { BRIDGES } from '@muster/contracts';
import { hasCode } from '@muster/contracts/core';
import type { Flags } from '@muster/platform/command';
import { limitHeap, type Host, type Service } from '@muster/platform/runtime';
import { services as catalog } from '../services.ts';

/** What `all` stands for. A bridge needs another system to connect, so it runs only where it is named. */
export const ALL = Object.keys(catalog).filter((name) => !BRIDGES.includes(name));

/** In the catalog's order. They stop in the reverse. */
export function loadServices(names: readonly string[]): Promise<Service[]> {
  // Loading them is enough to take the young generation to its full size.
  limitHeap('shared');
  return Promise.all(Object.entries(catalog).flatMap(([name, lazy]) => (names.includes(name) ? lazy.load() : [])));
}

export interface Started {
  /** Of those that listen, by service. */
  readonly addresses: Record<string, string>;
  /** Why each is left out. */
  readonly absent: Record<string, string>;
}

interface Plan {
  readonly flagsOf: (service: Service) => Flags;
  /** Whether the rest may go on if it needs a program that is not installed. */
  readonly isOptional: (service: Service) => boolean;
}

/** Starts services in one process. Each has its own connection to the bus, and knows nothing of the others. */
export async function startTogether(host: Host, services: readonly Service[], plan: Plan): Promise<Started> {
  const started: Started = { addresses: {}, absent: {} };
  for (const service of services) {
    host.scope.signal.throwIfAborted();
    try {
      const address = await service.start(host.serviceContext(service.name), plan.flagsOf(service));
      if (address !== undefined) started.addresses[service.name] = address;
    } catch (error) {
      if (!hasCode(error, 'not-found') || !plan.isOptional(service)) throw error;
      started.absent[service.name] = error.message;
    }
  }
  return started;
}
