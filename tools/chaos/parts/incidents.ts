import { Incident, kinds } from '@muster/contracts';
import { MINUTE, SECOND } from '@muster/contracts/core';
import { WEBS } from '../hosts.ts';
import { ALERT_AFTER_MS, INCIDENT_DUE_MS, incidentFact } from '../rules/incidents.ts';
import { keepRunning, waitAtMost } from '../until.ts';
import type { World } from '../world.ts';
import type { Running } from './part.ts';
import { DB, startProbers } from './probers.ts';

/** The service `web` depends on a database, which probers check. */
export async function startIncidents(world: World): Promise<Running> {
  const { scope, services, operator, hosts, audience, note } = world;
  const flags = ['--alert-after', `${ALERT_AFTER_MS}ms`];
  const [probers] = await Promise.all([startProbers(world), services.start('incidents', { flags })]);
  operator.declareDependency('web', DB);

  /** Of each incident. One gateway may be behind the other. */
  const versions = new Map<string, number>();
  for (const client of services.clients(5 * SECOND)) {
    keepRunning(world, async () => {
      for await (const signal of client.watchObjects(kinds.Incident, {}, { signal: scope.signal })) {
        if (signal.type !== 'changed') continue;
        const { uid, resourceVersion } = signal.item.metadata;
        if (Number(resourceVersion) <= (versions.get(String(uid)) ?? 0)) continue;
        versions.set(String(uid), Number(resourceVersion));
        note(incidentFact(Incident.create(signal.item)));
      }
    });
  }

  async function drill(): Promise<void> {
    hosts.breakBeyondRepair(DB);
    await waitAtMost(MINUTE, world, () => audience.sees(DB, 'unready'));
    for (const web of WEBS) hosts.breakBeyondRepair(web);
    await scope.sleep(INCIDENT_DUE_MS);
  }
  return { ...probers, drill };
}
