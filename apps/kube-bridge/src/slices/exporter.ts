import type { HealthEvent } from '@muster/contracts';
import { foldService, hasCode, isDnsLabel, isLooseDnsName, isSame, SECOND } from '@muster/contracts/core';
import { KIND_LABEL } from '@muster/domain/manifests';
import { findCondition, POD_CHECK } from '@muster/domain/model';
import type { Term } from '@muster/platform/election';
import { keyOf, nameIn, ownerReferenceTo, type Informer } from '@muster/platform/kube';
import type { SecondaryIndex } from '@muster/platform/runtime';
import type { Table } from '@muster/platform/store';
import type { ViewSettings } from '@muster/views/traffic';
import type { Bridge } from '../adapter.ts';
import { SERVICE_NAME_LABEL, type EndpointSlice, type Service } from '../core-types.ts';
import { Reconciler } from '../reconciler.ts';
import { backendsOf, endpointAddressOf, heldOver } from './endpoints.ts';
import { place, serviceOfSlice, type PlacedSlice } from './placement.ts';

const SERVICE_ANNOTATION = 'muster.dev/service';
/** The store that a slice was written from. It is on the slice so that it outlasts the bridge. */
const EPOCH_ANNOTATION = 'muster.dev/store-epoch';
const MANAGED_BY = { 'endpointslice.kubernetes.io/managed-by': 'muster.dev' };

export const targetOf = ({ metadata }: Service | EndpointSlice): string | undefined =>
  metadata.annotations?.[SERVICE_ANNOTATION];

export const serviceKeyOf = ({ namespace, service }: HealthEvent): string => `${namespace}/${foldService(service)}`;

export function ownerKeyOf(sliceKey: string): string[] {
  const { namespace, name } = nameIn(sliceKey);
  const service = serviceOfSlice(name);
  return service === undefined ? [] : [keyOf({ namespace, name: service })];
}

interface SliceView {
  readonly services: Informer<Service>;
  readonly servicesByTarget: SecondaryIndex<Service>;
  readonly slices: Informer<EndpointSlice>;
  readonly slicesByService: SecondaryIndex<EndpointSlice>;
  readonly events: Table<HealthEvent>;
  readonly eventsByService: SecondaryIndex<HealthEvent>;
  readonly watches: readonly { readonly epoch: string }[];
}

/** Keeps the EndpointSlices of annotated Services in step with Muster, for one term. Keys are the Services'. */
export function exportSlices(term: Term, bridge: Bridge, view: SliceView, { mesh, holdInstances }: ViewSettings): void {
  const { api, recorder } = bridge;
  const { services, servicesByTarget, slices, slicesByService, events, eventsByService } = view;
  const epoch = view.watches.map((watch) => watch.epoch).join('.');
  /** Until when the endpoints of another epoch are held over. */
  const holdUntil = term.clock.monotonic() + holdInstances;
  /** Addresses whose workloads were removed during the hold, which is news that can be trusted. */
  const removed = new Set<string | undefined>();

  const queue = new Reconciler(term, 'slices', [services, slices], reconcile);
  services.changes.on(term.scope, ({ key }) => queue.add(key));
  slices.changes.on(term.scope, ({ key }) => queue.addAll(ownerKeyOf(key)));
  events.changes.on(term.scope, ({ current, final }) => {
    const event = current ?? final;
    if (final && term.clock.monotonic() < holdUntil) removed.add(endpointAddressOf(final.address));
    if (event) queue.addAll(servicesByTarget.keys(serviceKeyOf(event)));
  });
  queue.addAll([...services.keys(), ...slicesByService.terms()]);

  async function reconcile(key: string): Promise<number | undefined> {
    const service = services.get(key);
    const existing = slicesByService.values(key);
    const target = service && !service.metadata.deletionTimestamp ? targetOf(service) : undefined;
    if (!service || target === undefined) return deleteAll(existing);
    if (Object.keys(service.spec.selector ?? {}).length > 0 || service.spec.type === 'ExternalName') {
      const message = `${SERVICE_ANNOTATION} has no effect on a Service with a selector or an external name; remove one or the other`;
      recorder.warn(service, { reason: 'Invalid', message });
      return deleteAll(existing);
    }
    const { namespace = '', name } = nameIn(target);
    if (!isDnsLabel(namespace) || !isLooseDnsName(name)) {
      const message = `${SERVICE_ANNOTATION}: ${JSON.stringify(target)} names no service; write NAMESPACE/SERVICE, as in default/web`;
      recorder.warn(service, { reason: 'Invalid', message });
      return undefined;
    }

    const instances = eventsByService.values(foldService(target)).filter((instance) => !isOwnPod(instance));
    const { backends, warnings } = backendsOf(instances, service.spec.ports ?? [], mesh);
    for (const message of warnings) recorder.warn(service, { reason: 'LeftOut', message });

    const holdMs = holdUntil - term.clock.monotonic();
    const epochOf = (slice?: EndpointSlice): string => slice?.metadata.annotations?.[EPOCH_ANNOTATION] ?? epoch;
    const older = existing.filter((slice) => holdMs > 0 && epochOf(slice) !== epoch && targetOf(slice) === target);
    const held = heldOver(older, backends).filter(({ address }) => !removed.has(address));
    const wanted = place(service.metadata.name, [...backends, ...held], existing);
    const annotations = { [SERVICE_ANNOTATION]: target, [EPOCH_ANNOTATION]: epochOf(older[0]) };

    // Deletions come last, so that an endpoint that moves is never in no slice.
    const areWritten = await Promise.all(wanted.map((slice) => write(service, slice, annotations)));
    if (areWritten.includes(false)) return SECOND;
    await deleteAll(existing.filter(({ metadata }) => !wanted.some((slice) => slice.name === metadata.name)));
    return older.length > 0 ? holdMs : undefined;
  }

  function isOwnPod({ cluster, labels, conditions }: HealthEvent): boolean {
    if (cluster === bridge.cluster && labels[KIND_LABEL] === 'Pod') return true;
    return findCondition(conditions, `check/${POD_CHECK}`)?.added?.manager === bridge.manager;
  }

  /** False if the slice is not as it was last seen. The informer then brings another pass. */
  async function write(service: Service, placed: PlacedSlice, annotations: Record<string, string>): Promise<boolean> {
    const { name, ...content } = placed;
    const { namespace } = service.metadata;
    const key = keyOf({ namespace, name });
    const current = slices.get(key);
    const metadata = {
      ...current?.metadata,
      namespace,
      name,
      labels: { ...current?.metadata.labels, ...MANAGED_BY, [SERVICE_NAME_LABEL]: service.metadata.name },
      annotations: { ...current?.metadata.annotations, ...annotations },
      ownerReferences: [ownerReferenceTo(service, true)],
    };
    const next = { apiVersion: slices.apiVersion, kind: slices.type.kind, metadata, ...content };
    if (current && isSame<object>(next, { ...current, ports: current.ports ?? [] })) return true;
    if (!term.isLeading()) return false;
    try {
      if (current && current.addressType !== next.addressType) await deleteAll([current]);
      else await (current ? api.replace(slices, next) : api.create(slices, next));
    } catch (error) {
      if (hasCode(error, 'conflict') || (current && hasCode(error, 'not-found'))) return false;
      if (hasCode(error, 'invalid') || hasCode(error, 'forbidden'))
        recorder.warn(service, { reason: 'Refused', message: error.message });
      throw error;
    }
    await seeChange(key, current);
    return true;
  }

  async function deleteAll(unwanted: readonly EndpointSlice[]): Promise<undefined> {
    for (const slice of unwanted) {
      if (!term.isLeading()) return;
      const { namespace, name, uid } = slice.metadata;
      await api.delete(slices, { namespace, name, uid });
      await seeChange(keyOf(slice.metadata), slice);
    }
  }

  /** Otherwise the next pass could start from the slice as it was, and waste a write. */
  async function seeChange(key: string, before: EndpointSlice | undefined): Promise<void> {
    await slices.changes.until(() => slices.get(key) !== before, term.clock.timeout(SECOND));
  }
}
