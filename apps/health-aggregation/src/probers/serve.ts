import {
  kinds,
  PROBER,
  proberCalls,
  splitClientName,
  type Identity,
  type TargetReport,
  type Workload,
} from '@muster/contracts';
import { isDnsLabel, MusterError } from '@muster/contracts/core';
import type { News } from '@muster/domain/health';
import type { Term } from '@muster/platform/election';
import type { Publisher } from '../publisher.ts';
import { eventKeyOf, type View } from '../view.ts';
import type { ProberLocations } from './locations.ts';
import { shardOf } from './shards.ts';

/** NATS lets no client send under another's name. */
function locationOf({ name }: Identity): string {
  const { service, cluster: location = '' } = splitClientName(name);
  if (service === PROBER && isDnsLabel(location)) return location;
  throw new MusterError('forbidden', `${name} is no prober`);
}

/** Shares out each location's workloads among its probers, and takes in what they find. */
export function serveProbers(
  term: Term,
  { workloads, shards }: View,
  locations: ProberLocations,
  publisher: Publisher,
): void {
  term.metrics.gauge(term.scope, 'prober_locations', 'Locations that have a prober', () => locations.live.length);
  locations.changes.on(term.scope, (location) => {
    if (location !== undefined)
      term.log.info({ location, state: locations.stateOf(location) }, "a location's probers have changed");
    publisher.review(shards.keysAt(location));
  });

  term.handle(proberCalls.heartbeat, ({ replica }, sender) => {
    const location = locationOf(sender);
    locations.hear(location, replica);
    return {
      session: locations.sessionOf(location) ?? '',
      shards: shards.list().filter(({ number }) => locations.ownerOf(location, number) === replica),
      isProvisional: locations.isNew,
    };
  });
  term.handle(proberCalls.fetch, ({ shard, after }, sender) => shards.page(locationOf(sender), shard, after));
  term.handle(proberCalls.report, async ({ replica, session, targets }, sender) => {
    const location = locationOf(sender);
    const store = async ({ namespace, name, uid, results }: TargetReport): Promise<void> => {
      const key = kinds.Workload.key(namespace, name);
      const workload = workloads.get(key);
      const newsOf = ({ metadata }: Workload): News =>
        metadata.uid === uid && locations.ownerOf(location, shardOf(key)) === replica
          ? { probed: { location, results } }
          : {};
      if (workload?.spec.probeFrom) await publisher.publish(eventKeyOf(workload), newsOf);
    };
    if (session !== locations.sessionOf(location))
      throw new MusterError('session-ended', 'the probers of this location have changed');
    await Promise.all(targets.map(store));
    return {};
  });
}
