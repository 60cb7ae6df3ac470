import { hostname, networkInterfaces } from 'node:os';
import { normaliseName } from '@muster/domain/model';

/** What the configuration's defaults come from. */
export interface HostFacts {
  readonly name: string;
  /** Absent if it has none but loopback and link-local ones. */
  readonly address: string | undefined;
  readonly env: NodeJS.ProcessEnv;
}

export function firstAddress(interfaces: ReturnType<typeof networkInterfaces>): string | undefined {
  const usable = Object.values(interfaces)
    .flatMap((entries) => entries ?? [])
    .filter(({ internal, address }) => !internal && !/^(169\.254\.|fe80:)/.test(address));
  return (usable.find(({ family }) => family === 'IPv4') ?? usable[0])?.address;
}

export const thisHost = (): HostFacts => ({
  name: normaliseName(hostname().toLowerCase()),
  address: firstAddress(networkInterfaces()),
  env: process.env,
});
