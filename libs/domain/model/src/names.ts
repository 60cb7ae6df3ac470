import { createHash } from 'node:crypto';
import { isDnsSubdomain, isLooseDnsName, LONGEST_NAME } from '@muster/contracts/core';

/** A valid name stays as it is. Any other is repaired and gets a hash of the original, so that no two collide. */
export function normaliseName(foreign: string): string {
  if (isDnsSubdomain(foreign)) return foreign;
  const hash = createHash('sha256').update(foreign).digest('hex').slice(0, 8);
  const stem = foreign
    .slice(0, LONGEST_NAME - hash.length - 1)
    .replace(/[^A-Za-z0-9.]/g, '-')
    .toLowerCase()
    .split('.')
    .map((label) => label.replace(/^-+|-+$/g, ''))
    .filter((label) => label !== '')
    .join('.');
  return stem === '' ? hash : `${stem}-${hash}`;
}

/** A service may have capitals and underscores. Any other name is one that neither DNS nor the router could answer to. */
export const normaliseService = (foreign: string): string =>
  isLooseDnsName(foreign) ? foreign : normaliseName(foreign);

/** The name of a workload that an agent registers from a group, as Istio forms it. */
export function automaticName(group: string, address: string, network: string): string {
  return normaliseName([group, address.replaceAll(':', '-'), network].filter((part) => part !== '').join('-'));
}
