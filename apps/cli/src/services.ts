import type { Service } from '@muster/runtime';

interface LazyService {
  readonly summary: string;
  load(): Promise<Service>;
}

/**
 * What `muster serve` offers and `muster dev` starts, by name. An entry has the form
 * `{ summary, load: async () => (await import('@muster/gateway')).gateway }`.
 */
export const services: Readonly<Record<string, LazyService>> = {};
