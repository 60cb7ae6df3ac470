import { agentKeyOf } from '@muster/agent/server';
import { apiCalls, commands, Directive, kinds, type Workload } from '@muster/contracts';
import { formatTime, messageOf, SECOND } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { call, tell } from '@muster/platform/nats';
import type { AgentLeases } from './leases.ts';
import { isRunning } from './ping.ts';
import type { ProberLocations } from './probers/locations.ts';
import { shardOf } from './probers/shards.ts';
import type { Publisher } from './publisher.ts';
import { eventKeyOf, type View } from './view.ts';

/** How long an agent that has never been heard of gets to turn up after an outage. */
const FIRST_CONTACT_MS = 10 * SECOND;
/** A repair of a machine that hangs waits for this long. */
const PING_MS = 200;

/**
 * Confirms a workload's health before it is repaired. A stored failure may be out of date for no fault of the
 * workload's: its recovery cannot be stored while this service, registration or the bus is away.
 */
export function confirmHealth(
  term: Term,
  view: View,
  leases: AgentLeases,
  locations: ProberLocations,
  publisher: Publisher,
): void {
  const { now } = leases;
  let latest = 0;
  view.events.changes.on(term.scope, ({ sequence }) => (latest = Math.max(latest, sequence)));

  async function blockingReasonOf(workload: Workload): Promise<string> {
    if (workload.spec.probeFrom) return blockingReasonOfProbed(workload);
    const key = agentKeyOf(workload);
    const lease = key === undefined ? undefined : leases.get(key);
    if (key === undefined || !lease) return blockingReasonWithoutAgent(workload);
    const to = { namespace: workload.metadata.namespace, name: workload.status.agent };
    if (lease.expiredAt === undefined) {
      // Its recovery may have been on the way to an earlier leader, which only a complete report rules out.
      const resend = Directive.create({ session: lease.session, action: 'resend' });
      if (lease.complete === 0) tell(term.bus, commands.directive, resend, to);
      return lease.liveness === 'heard' && !lease.unreachableBy && lease.stored >= Math.max(1, lease.complete)
        ? ''
        : `its agent ${to.name} has not been heard from just now`;
    }
    if (now() < lease.leaseMs)
      return `its agent ${to.name} has had no time to return since health-aggregation took over`;
    leases.holdIfMassSilence(key);
    const isThere = await isRunning(term.bus, lease, { to, timeoutMs: PING_MS, now });
    return isThere ? `its agent ${to.name} is running, and has yet to report` : '';
  }

  function blockingReasonOfProbed(workload: Workload): string {
    if (locations.isNew) return 'its probers have had no time to report since health-aggregation took over';
    const shard = shardOf(kinds.Workload.keyOf(workload));
    const results = view.events.get(eventKeyOf(workload))?.probing?.results ?? [];
    const unheard = results.find(({ location, status }) => status === 'failing' && !locations.ownerOf(location, shard));
    return unheard ? `its prober at ${unheard.location} has not been heard from just now` : '';
  }

  async function blockingReasonWithoutAgent(workload: Workload): Promise<string> {
    if (view.events.get(eventKeyOf(workload))?.state !== 'unknown') return '';
    if (now() < FIRST_CONTACT_MS) return 'an agent has had no time to report since health-aggregation took over';
    return call(term.bus, apiCalls.pingRegistration, {}, { timeoutMs: SECOND }).then(() => '', messageOf);
  }

  term.handle(apiCalls.confirm, async ({ namespace, workload: name }) => {
    const workload = view.workloads.get(kinds.Workload.key(namespace, name));
    if (!workload) return { blockingReason: 'it has been deleted', position: 0 };
    const lease = leases.get(agentKeyOf(workload) ?? '');
    const received = lease?.expiredAt === undefined ? (lease?.received ?? 0) : 0;
    let blockingReason = await blockingReasonOf(workload);
    const key = eventKeyOf(workload);
    // A maintenance or a hold may be waiting its turn to be published.
    await publisher.publish(key);
    // A report whose write has failed is dropped until its agent repeats it, and the agent's later ones wait behind it.
    if (lease && lease.stored < received)
      blockingReason ||= `the last report of its agent ${workload.status.agent} is not stored yet`;
    const position = Math.max(latest, view.events.sequenceOf(key));
    return { blockingReason, position, time: formatTime(term.clock.now()) };
  });
}
