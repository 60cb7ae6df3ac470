import type { HealthEvent, IncidentCause } from '@muster/contracts';
import { HOUR } from '@muster/contracts/core';
import {
  bridgeLossIn,
  findCondition,
  HOST_UNREACHABLE,
  reportingClusters,
  TOO_FEW_LOCATIONS,
} from '@muster/domain/model';
import { causeKey, causeOf, serviceKey } from './causes.ts';

/** Cleaning up a service's last lost instance is no recovery. After this long the service is taken to be retired. */
export const VANISHED_MS = HOUR;

/** A workload that is not in order. */
export interface Casualty extends Pick<
  HealthEvent,
  'namespace' | 'service' | 'workload' | 'agent' | 'labels' | 'state' | 'reason'
> {
  readonly since: number;
  /** The key of the host or the part of Muster whose loss this is. */
  readonly lostWith: string | undefined;
}

export interface ServiceTally {
  readonly namespace: string;
  readonly name: string;
  instances: number;
  /** Those that are not routable, by name. */
  readonly out: Map<string, Casualty>;
  /** How many of those each loss accounts for. */
  readonly lostWith: Map<string, number>;
  /** The same for those that have been cleaned up, until the service is found to be up. */
  readonly cleanedUp: Map<string, number>;
  /** When its last instance was cleaned up, if that one was lost. */
  vanishedAt?: number;
}

/** A host, or a part of Muster, that has stopped reporting for its workloads. */
export interface Loss {
  readonly cause: IncidentCause;
  readonly zone: string;
  readonly since: number;
  readonly casualties: Map<string, Casualty>;
}

const zoneOf = ({ locality }: HealthEvent): string => locality.split('/', 2).join('/');

export function lossIn(event: HealthEvent): { cause: IncidentCause; since: string } | undefined {
  const { namespace, agent, conditions } = event;
  const bridge = bridgeLossIn(conditions);
  if (bridge) return { ...bridge, cause: causeOf('muster', '', `kube-bridge.${reportingClusters(event)[0] ?? ''}`) };
  const connected = findCondition(conditions, 'Connected');
  if (connected?.reason === TOO_FEW_LOCATIONS) return { ...connected, cause: causeOf('muster', '', 'prober') };
  const isLost = agent !== '' && (connected?.status === 'False' || connected?.reason === HOST_UNREACHABLE);
  return isLost ? { ...connected, cause: causeOf('host', namespace, agent) } : undefined;
}

function count(counts: Map<string, number>, key: string, step: number): void {
  const sum = (counts.get(key) ?? 0) + step;
  if (sum > 0) counts.set(key, sum);
  else counts.delete(key);
}

/** What is wrong in the fleet, kept up one health event at a time. */
export class Fleet {
  /** By `serviceKey`. Workloads without a service are under their namespace's empty name. */
  readonly services = new Map<string, ServiceTally>();
  /** The keys of those that have an instance out or just cleaned up, or that have vanished. */
  readonly troubled = new Set<string>();
  /** By `causeKey`. */
  readonly losses = new Map<string, Loss>();
  /** Of `services`, oldest first. */
  readonly #vanished = new Set<string>();
  /** For each zone, how many workloads each host has in it. */
  readonly #zones = new Map<string, Map<string, number>>();

  hostsIn(zone: string): number {
    return this.#zones.get(zone)?.size ?? 0;
  }

  /** `current` may be the event of a removal. */
  take(previous: HealthEvent | undefined, current: HealthEvent | undefined): void {
    const event = current ?? previous;
    if (!event) return;
    const key = serviceKey(event.namespace, event.service);
    const tally: ServiceTally = this.services.get(key) ?? {
      ...{ namespace: event.namespace, name: event.service },
      ...{ instances: 0, out: new Map(), lostWith: new Map(), cleanedUp: new Map() },
    };
    const before = tally.out.get(event.workload);
    const lossBefore = previous && this.#remove(tally, previous);
    if (current && current.state !== 'removed') this.#add(tally, current, before?.since);
    if (lossBefore?.casualties.size === 0) this.losses.delete(causeKey(lossBefore.cause));
    const cleanedUpAfter = event.state === 'removed' ? lossIn(event) : undefined;
    if (cleanedUpAfter) this.#countCleanup(tally, causeKey(cleanedUpAfter.cause), Date.parse(event.time));
    const hasVanished = tally.instances === 0 && event.service !== '' && lossIn(event) !== undefined;
    tally.vanishedAt = hasVanished ? Date.parse(event.time) : undefined;
    this.#vanished.delete(key);
    if (hasVanished) this.#vanished.add(key);
    if (tally.out.size > 0 || hasVanished || (tally.instances > 0 && tally.cleanedUp.size > 0)) this.troubled.add(key);
    else this.troubled.delete(key);
    if (tally.instances > 0 || hasVanished) this.services.set(key, tally);
    else this.services.delete(key);
  }

  /** The service is up, so no later outage is the doing of what it has lost so far. */
  forgetCleanups(key: string): void {
    const tally = this.services.get(key);
    tally?.cleanedUp.clear();
    if (tally?.out.size === 0) this.troubled.delete(key);
  }

  forget(key: string): void {
    for (const part of [this.services, this.troubled, this.#vanished]) part.delete(key);
  }

  clear(): void {
    for (const part of [this.services, this.troubled, this.#vanished, this.losses, this.#zones]) part.clear();
  }

  /** It also drops what earlier cleanups have left, since a standby makes no review that would. */
  #countCleanup({ cleanedUp }: ServiceTally, loss: string, time: number): void {
    for (const key of cleanedUp.keys()) if (key !== loss && !this.losses.has(key)) cleanedUp.delete(key);
    count(cleanedUp, loss, 1);
    for (const key of this.#vanished) {
      if (time < (this.services.get(key)?.vanishedAt ?? 0) + VANISHED_MS) break;
      this.forget(key);
    }
  }

  #add(tally: ServiceTally, event: HealthEvent, outSince: number | undefined): void {
    this.#place(tally, event, 1);
    const lost = lossIn(event);
    const { namespace, service, workload, agent, labels, state, reason, conditions } = event;
    const isOut = state !== 'healthy' && state !== 'degraded';
    if (!isOut && !lost) return;
    const ready = findCondition(conditions, 'Ready');
    const since = outSince ?? Date.parse(ready && ready.status !== 'True' ? ready.since : event.time);
    const lostWith = lost && causeKey(lost.cause);
    const casualty = { namespace, service, workload, agent, labels, state, reason, since, lostWith };
    if (isOut) tally.out.set(workload, casualty);
    if (!lost || !lostWith) return;
    if (isOut) count(tally.lostWith, lostWith, 1);
    const loss: Loss = this.losses.get(lostWith) ?? {
      ...{ cause: lost.cause, zone: zoneOf(event) },
      ...{ since: Date.parse(lost.since), casualties: new Map() },
    };
    this.losses.set(lostWith, loss);
    loss.casualties.set(`${namespace}/${workload}`, casualty);
  }

  #remove(tally: ServiceTally, event: HealthEvent): Loss | undefined {
    this.#place(tally, event, -1);
    const wasOut = tally.out.delete(event.workload);
    const lost = lossIn(event);
    if (!lost) return undefined;
    if (wasOut) count(tally.lostWith, causeKey(lost.cause), -1);
    const loss = this.losses.get(causeKey(lost.cause));
    loss?.casualties.delete(`${event.namespace}/${event.workload}`);
    return loss;
  }

  #place(tally: ServiceTally, event: HealthEvent, step: 1 | -1): void {
    tally.instances += step;
    if (event.agent === '') return;
    const zone = zoneOf(event);
    const hosts = this.#zones.get(zone) ?? new Map<string, number>();
    count(hosts, `${event.namespace}/${event.agent}`, step);
    if (hosts.size > 0) this.#zones.set(zone, hosts);
    else this.#zones.delete(zone);
  }
}
