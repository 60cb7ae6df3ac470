import { createHash } from 'node:crypto';
import { isIPv6 } from 'node:net';
import type { HealthEvent } from '@muster/contracts';
import { compareText, foldService } from '@muster/contracts/core';
import { routeTraffic } from '@muster/domain/traffic';

/** An entry of Prometheus's HTTP service discovery. */
export interface TargetGroup {
  readonly targets: readonly string[];
  readonly labels: Readonly<Record<string, string>>;
}

export interface Target {
  readonly event: HealthEvent;
  readonly port: readonly [name: string, number: number];
}

const PREFIX = '__meta_muster_';

/** Undefined if the workload has no host, or no such port. `wanted` is a port's name, or a number. */
export function targetOf(event: HealthEvent, wanted: string | undefined): Target | undefined {
  if (event.address === '' || event.address.startsWith('unix:')) return undefined;
  const ports = Object.entries(event.ports);
  const named = (name: string): Target['port'] | undefined => ports.find(([own]) => own === name);
  const port =
    wanted === undefined
      ? (named('metrics') ?? named('http') ?? (ports.length === 1 ? ports[0] : undefined))
      : (named(wanted) ?? (/^\d+$/.test(wanted) ? (['', Number(wanted)] as const) : undefined));
  return port && { event, port };
}

/** Those that get their service's traffic, in whichever mesh they are. */
export function withTraffic(targets: readonly Target[]): Target[] {
  const services = new Map<string, { mesh: string; instances: HealthEvent[] }>();
  for (const { event } of targets) {
    const { mesh, namespace, service } = event;
    if (mesh === '' || service === '') continue;
    const key = `${mesh}/${namespace}/${foldService(service)}`;
    const known = services.get(key) ?? { mesh, instances: [] };
    known.instances.push(event);
    services.set(key, known);
  }
  const chosen = new Set(
    [...services.values()].flatMap(({ mesh, instances }) => routeTraffic(instances, { mesh }).chosen),
  );
  return targets.filter(({ event }) => chosen.has(event));
}

export function groupOf({ event, port: [portName, port] }: Target): TargetGroup {
  const { namespace, service, workload, state, mesh, agent, cluster, address, locality, network, tags } = event;
  const facts = Object.entries({
    ...{ namespace, service, workload, state, mesh, agent, cluster, address, locality, network },
    routable: String(event.routable),
    port_name: portName,
    // A comma at each end lets one pattern match a tag at any place.
    tags: tags.length === 0 ? '' : `,${tags.map((tag) => tag.replace(/[%,]/g, encodeURIComponent)).join(',')},`,
  });
  const own = [...withSafeNames(event.labels)].map(([name, value]) => [`label_${name}`, value] as const);
  return {
    targets: [`${isIPv6(address) ? `[${address}]` : address}:${port}`],
    labels: Object.fromEntries([...facts, ...own].map(([name, value]) => [PREFIX + name, value])),
  };
}

/** Where keys come to the same name, one that needs no change keeps it, or else the first. The others get a hash. */
function withSafeNames(labels: Readonly<Record<string, string>>): Map<string, string> {
  const entries = Object.entries(labels).map(([key, value]) => ({ key, value, name: key.replace(/\W/g, '_') }));
  entries.sort((a, b) => Number(a.key !== a.name) - Number(b.key !== b.name) || compareText(a.key, b.key));
  const safe = new Map<string, string>();
  for (const { key, value, name } of entries) {
    let free = name;
    while (safe.has(free)) free += `_${createHash('sha256').update(key).digest('hex').slice(0, 8)}`;
    safe.set(free, value);
  }
  return safe;
}
