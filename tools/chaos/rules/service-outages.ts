import { FLEET_NAMESPACE, type History } from '../history.ts';
import { timeOf } from './events.ts';

export interface ServiceOutage {
  readonly service: string;
  readonly from: number;
  to: number;
}

/** The spans in which a service that had been up had no routable instance, by the stored events. */
export function serviceOutages(history: History): ServiceOutage[] {
  const all: ServiceOutage[] = [];
  const routable = new Map<string, Set<string>>();
  const end = (at: number, only?: string): void => {
    for (const outage of all) if (outage.service === (only ?? outage.service)) outage.to = Math.min(outage.to, at);
  };
  for (const entry of history) {
    if (entry.type === 'store-lost') {
      end(entry.at);
      routable.clear();
    }
    if (entry.type !== 'stored' || entry.event.namespace !== FLEET_NAMESPACE) continue;
    const { service, workload } = entry.event;
    const up = routable.get(service) ?? new Set();
    routable.set(service, up);
    if (entry.event.routable && up.add(workload).size === 1) end(timeOf(entry.event), service);
    else if (!entry.event.routable && up.delete(workload) && up.size === 0)
      all.push({ service, from: timeOf(entry.event), to: Infinity });
  }
  end(history.at(-1)?.at ?? 0);
  return all;
}
