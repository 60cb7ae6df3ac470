import { healthEvents, kinds } from '@muster/contracts';
import { foldService } from '@muster/contracts/core';
import { keyOf } from '@muster/platform/kube';
import { viewSettings, type ViewSettings } from '@muster/views/traffic';
import type { Adapter } from '../adapter.ts';
import { ENDPOINT_SLICES, SERVICES } from '../core-types.ts';
import { toUse, toWatch } from '../rights.ts';
import { exportSlices, ownerKeyOf, serviceKeyOf, targetOf } from './exporter.ts';

/** A Service without a selector gets the workloads of the service that its annotation names. */
export const slices: Adapter<ViewSettings> = {
  name: 'slices',
  isNative: true,
  rights: {
    observe: toWatch(SERVICES, ENDPOINT_SLICES),
    manage: [toUse(ENDPOINT_SLICES, ['create', 'update', 'delete'])],
  },
  settings: viewSettings,
  open(bridge, settings) {
    const services = bridge.informers.of(SERVICES);
    const endpointSlices = bridge.informers.of(ENDPOINT_SLICES);
    const events = bridge.store.table(healthEvents);
    const view = {
      services,
      servicesByTarget: services.index((service) => [targetOf(service) ?? []].flat().map(foldService)),
      slices: endpointSlices,
      slicesByService: endpointSlices.index(({ metadata }) => ownerKeyOf(keyOf(metadata))),
      events,
      eventsByService: events.index((event) => [serviceKeyOf(event)]),
      // Who is in the mesh is in the other stream, which can be lost by itself.
      watches: [events.watch, bridge.store.table(kinds.Mesh).watch],
    };
    return (term) => exportSlices(term, bridge, view, settings);
  },
};
