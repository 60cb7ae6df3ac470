import type { UptimeState } from '@muster/domain/history';
import type { ServiceTally } from './fleet.ts';

/** `needed` is how many of its instances must be routable. A lost host is an outage, and a lost part of Muster is not. */
export function evaluateUptime(tally: ServiceTally | undefined, needed: number): UptimeState {
  if (!tally || tally.instances === 0) return needed > 0 || tally?.vanishedAt !== undefined ? 'down' : 'absent';
  const routable = tally.instances - tally.out.size;
  if (routable >= needed) return 'up';
  const unseen = [...tally.lostWith].reduce((sum, [key, count]) => sum + (key.startsWith('muster ') ? count : 0), 0);
  return routable + unseen >= needed ? 'unknown' : 'down';
}
