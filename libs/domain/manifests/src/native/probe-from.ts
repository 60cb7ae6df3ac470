import type { Draft, WorkloadSpec } from '@muster/contracts';
import { isDnsLabel } from '@muster/contracts/core';
import * as z from 'zod';
import { quote } from '../problems.ts';
import { listOf, report, textLike } from '../schema/building.ts';
import { NETWORK_HANDLERS } from '../schema/checks.ts';
import { LIMITS } from '../schema/limits.ts';

const location = textLike("a location's name", isDnsLabel, 'use up to 63 lower-case letters, digits and inner hyphens');

export const probeFrom = z
  .strictObject({
    locations: listOf(location, LIMITS.locations).optional().describe('Whose probers check it. By default, all.'),
    quorum: z
      .int()
      .min(0)
      .max(LIMITS.locations)
      .optional()
      .describe('How many must see a check fail. By default, most.'),
  })
  .check((payload) => {
    const { locations = [], quorum = 0 } = payload.value;
    const twice = locations.findIndex((name, index) => locations.indexOf(name) < index);
    if (twice >= 0)
      report(payload, ['locations', twice], `${quote(locations[twice] ?? '')} is named twice; remove one`);
    if (locations.length > 0 && quorum > locations.length)
      report(payload, ['quorum'], `is more than the ${locations.length} locations; lower it, or name more`);
  })
  .describe('Has probers run its checks, in place of an agent.');

export function requireProbeable(payload: z.core.ParsePayload<Draft<WorkloadSpec>>): void {
  const { checks = [], address = '', reporting = '' } = payload.value;
  if (!payload.value.probeFrom) return;
  if (checks.length === 0) report(payload, ['probeFrom'], 'has nothing to run; add checks, or remove it');
  if (reporting === 'ignored')
    report(payload, ['reporting'], 'ignored does not go with probeFrom; remove one of the two');
  for (const [index, check] of checks.entries()) {
    for (const handler of (['exec', 'ttl'] as const).filter((each) => check[each] !== undefined))
      report(
        payload,
        ['checks', index, handler],
        'needs an agent, and no prober runs it; remove it, or remove probeFrom',
      );
    const hostless = NETWORK_HANDLERS.find((handler) => check[handler] && !check[handler].host);
    if (hostless && (address === '' || address.startsWith('unix:')))
      report(
        payload,
        ['checks', index, hostless],
        'has no host that a prober could reach; set spec.address, or its host',
      );
  }
}
