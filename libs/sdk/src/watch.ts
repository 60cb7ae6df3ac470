import { matchesSelector, parseSelector } from '@muster/domain/model';
import { abortSignal, checkOptions, moment, text, texts } from './arguments.ts';
import type { Client } from './client/index.ts';
import type { HealthEvent, Incident, IncidentUpdate, WatchOptions, WatchUpdate } from './types.ts';

export const formatSince = (since: Date | string | undefined): string | undefined =>
  since instanceof Date ? since.toISOString() : since;

const FILTERS = { namespace: text, service: text, workload: text, selector: text, state: texts, mesh: text };

export async function* watch(client: Client, options: WatchOptions): AsyncGenerator<WatchUpdate, void> {
  checkOptions('watch', options, { ...FILTERS, since: moment, signal: abortSignal });
  const { namespace, service, workload, selector, state, mesh, since, signal } = options;
  const states = state === undefined ? undefined : [state].flat();
  const filter = { namespace, service, workload, labelSelector: selector, state: states?.join(), mesh };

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

export async function* watchIncidents(
  client: Client,
  options: Pick<WatchOptions, 'namespace' | 'signal'>,
): AsyncGenerator<IncidentUpdate, void> {
  checkOptions('watchIncidents', options, { namespace: text, signal: abortSignal });
  const { namespace, signal } = options;
  let isInSnapshot = true;
  for await (const next of client.watchObjects({ plural: 'incidents', namespaced: true }, { namespace }, { signal })) {
    if (next.type === 'changed' || next.type === 'deleted') {
      const type = next.type === 'deleted' ? next.type : isInSnapshot ? 'snapshot' : 'change';
      yield { type, incident: next.item as unknown as Incident };
    } else if (next.type === 'synced' || next.type === 'reset') {
      isInSnapshot = next.type === 'reset';
      yield next;
    } else if (next.type === 'disconnected') yield next;
  }
}
