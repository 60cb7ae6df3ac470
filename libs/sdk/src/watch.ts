import type { Client } from '@muster/client';
import { matchesSelector, MusterError, parseSelector } from '@muster/model';
import type { HealthEvent, WatchOptions, WatchUpdate } from './types.ts';

export function formatSince(since: Date | string | undefined): string | undefined {
  if (!(since instanceof Date)) return since;
  if (Number.isNaN(since.getTime())) throw new MusterError('invalid', 'since: is an invalid Date; correct it');
  return since.toISOString();
}

/** A misspelt filter must not select everything. */
export function refuseOthers(others: object, what: string, cure: string): void {
  const [name] = Object.keys(others);
  if (name !== undefined) throw new MusterError('invalid', `${name}: is not an option of ${what}; ${cure}`);
}

export async function* watch(client: Client, options: WatchOptions): AsyncGenerator<WatchUpdate, void> {
  const { namespace, service, workload, selector, state, mesh, since, signal, ...others } = options;
  refuseOthers(others, 'watch', 'it filters by namespace, service, workload, selector, state and mesh');
  const states = state === undefined ? undefined : [state].flat();
  const filter = { namespace, service, workload, labelSelector: selector, state: states?.join(), mesh };
  // The gateway would ignore it.
  const [empty] = Object.entries(filter).find(([, value]) => value === '') ?? [];
  if (empty !== undefined) throw new MusterError('invalid', `${empty}: is empty; give a value, or leave it out`);

  const labels = selector === undefined ? undefined : parseSelector(selector);
  const selects = (event: HealthEvent): boolean =>
    event.state !== 'removed' &&
    (states?.includes(event.state) ?? true) &&
    (mesh === undefined || mesh === event.mesh) &&
    (labels === undefined || matchesSelector(labels, event.labels));

  let isInSnapshot = since === undefined;
  for await (const next of client.watch({ ...filter, since: formatSince(since) }, { signal })) {
    if (next.type === 'changed') {
      const { gap = false, ...event } = next.item;
      yield isInSnapshot ? { type: 'snapshot', event } : { type: 'change', event, selected: selects(event), gap };
    } else if (next.type === 'synced' || next.type === 'reset') {
      isInSnapshot = next.type === 'reset';
      yield next;
    } else if (next.type === 'disconnected') yield next;
  }
}
