import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, MusterError, systemCodeOf } from '@muster/contracts/core';
import * as z from 'zod';

const registered = { id: z.string(), definition: z.record(z.string(), z.unknown()).readonly() };
const maintenance = z.string().optional();
const format = z.object({
  version: z.literal(1),
  services: z.array(z.object({ ...registered, maintenance })),
  checks: z.array(
    z.object({ ...registered, serviceId: z.string().optional(), deregisterAfterMs: z.number().optional() }),
  ),
  /** Of the whole node. */
  maintenance,
});

/** What applications have registered. */
export type Registrations = Readonly<z.infer<typeof format>>;

export const registryPath = (dataDir: string): string => join(dataDir, 'consul.json');

/** To go on without a damaged file would take its services out of the fleet. */
export function readRegistrations(path: string): Registrations {
  try {
    return format.parse(JSON.parse(readFileSync(path, 'utf8')));
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return { version: 1, services: [], checks: [] };
    const cause = systemCodeOf(error) ?? 'it is damaged, or from a later release';
    throw new MusterError('invalid', `cannot read ${path}: ${cause}; mend it, or delete it and register again`);
  }
}

export function writeRegistrations(path: string, registrations: Registrations): void {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(`${path}.new`, `${JSON.stringify(registrations)}\n`, { mode: 0o600, flush: true });
    renameSync(`${path}.new`, path);
  } catch (error) {
    throw new MusterError('internal', `cannot write ${path}: ${messageOf(error)}; check the agent's --data-dir`);
  }
}
