import { healthEvents, kinds } from '@muster/contracts';
import { keyOf } from '@muster/kube';
import { DEFAULT_MESH, formatMeshRef, parseMeshRef } from '@muster/model';
import { duration, setting, type Format } from '@muster/runtime';
import type { Adapter } from '../adapter.ts';
import { ENDPOINT_SLICES, SERVICES } from '../core-types.ts';
import { toUse, toWatch } from '../rights.ts';
import { Exporter, ownerKeyOf, serviceKeyOf, targetOf } from './exporter.ts';

const meshName: Format<string> = { placeholder: 'mesh', parse: (given) => formatMeshRef(parseMeshRef(given)) };

/** A Service without a selector gets the workloads of the service that its annotation names. */
export const slices: Adapter<{ mesh: string; holdEndpoints: number }> = {
  name: 'slices',
  isNative: true,
  rights: {
    observe: toWatch(SERVICES, ENDPOINT_SLICES),
    manage: [toUse(ENDPOINT_SLICES, ['create', 'update', 'delete'])],
  },
  settings: {
    mesh: setting(meshName, 'the mesh whose workloads Services get', formatMeshRef(DEFAULT_MESH)),
    holdEndpoints: setting(duration, 'how long Services keep their endpoints after the store is lost or rewound', '5m'),
  },
  open(bridge, { mesh, holdEndpoints }) {
    const services = bridge.informers.of(SERVICES);
    const endpointSlices = bridge.informers.of(ENDPOINT_SLICES);
    const events = bridge.store.table(healthEvents);
    // Who is in the mesh is in the other stream, which can be lost by itself.
    const watches = [events.watch, bridge.store.table(kinds.Mesh).watch];
    const view = {
      services,
      servicesByTarget: services.index((service) => [targetOf(service) ?? []].flat()),
      slices: endpointSlices,
      slicesByService: endpointSlices.index(({ metadata }) => ownerKeyOf(keyOf(metadata))),
      events,
      eventsByService: events.index((event) => [serviceKeyOf(event)]),
    };
    return (term) => {
      const epoch = watches.map((watch) => watch.epoch).join('.');
      new Exporter(term, bridge, view, { mesh, epoch, holdUntil: performance.now() + holdEndpoints }).start();
    };
  },
};
