import { exportProblems } from '@muster/contracts';
import { formatTime } from '@muster/contracts/core';
import { evaluateNamespace } from '@muster/domain/mesh';
import { formatMeshRef, reaches } from '@muster/domain/model';
import type { Store } from '@muster/platform/store';
import type { ServiceDependencies } from '@muster/sdk/client/types';
import type { MeshView } from '@muster/views/mesh';
import { explainRepair } from '../explain/repair.ts';
import { explainPlacement, explainTraffic } from '../explain/traffic.ts';
import { route, type Route } from '../http/route.ts';
import type { IncidentView } from '../views/incidents.ts';
import type { RepairView } from '../views/repairs.ts';
import type { TotalsView } from '../views/totals.ts';
import type { WorkloadView } from '../views/workloads.ts';

/** Membership is evaluated here and now, so that the answer takes in a write that the service has yet to act on. */
export function explainRoutes(
  store: Store,
  totals: TotalsView,
  workloads: WorkloadView,
  meshes: MeshView,
  repairs: RepairView,
  incidents: IncidentView,
): Route[] {
  const problemsByUid = store.table(exportProblems).index(({ uid }) => [uid]);
  return [
    route('GET', '/v1/namespaces/{namespace}/explain', {
      id: 'explainNamespace',
      summary: 'Which mesh a namespace is in, and who else claims it',
      gives: { 200: { one: 'NamespaceExplanation' } },
      handle: ({ path: { namespace } }) => {
        const placement = evaluateNamespace(meshes.factsOf(namespace));
        const mesh = placement.mesh ? formatMeshRef(placement.mesh) : '';
        const causes = explainPlacement(namespace, placement);
        return { body: { namespace, mesh, claims: placement.claims, causes } };
      },
    }),
    route('GET', '/v1/dependencies', {
      id: 'listDependencies',
      mayBeStale: true,
      summary: 'Each service that depends on others, and whether one of those is down',
      gives: { 200: { list: 'ServiceDependencies' } },
      reach: 'filtered',
      handle: ({ caller }) => ({
        items: [...incidents.dependencies.states].flatMap(([key, { down, backAt }]): ServiceDependencies[] => {
          const [namespace = '', service = ''] = key.split('/');
          const back = Number.isFinite(backAt) ? formatTime(backAt) : undefined;
          return reaches(caller, namespace) ? [{ namespace, service, down, backAt: back }] : [];
        }),
      }),
    }),
    route('GET', '/v1/namespaces/{namespace}/workloads/{name}/explain', {
      id: 'explainWorkload',
      mayBeStale: true,
      summary: 'Why a workload gets no traffic or no repair',
      gives: { 200: { one: 'Explanation' } },
      handle: ({ caller, path: { namespace, name } }) => {
        const workload = workloads.get(namespace, name).resource;
        const event = workloads.healthOf(workload);
        const placement = evaluateNamespace(meshes.factsOf(namespace));
        const { serving = 0, failingOpen = false } = totals.get(namespace, workload.spec.service) ?? {};
        const routable = failingOpen ? 0 : serving;
        const traffic = explainTraffic({ workload, event, placement, routable });
        const repair = explainRepair({
          event,
          annotations: workload.metadata.annotations,
          policies: repairs.policiesOf(event),
          repairs: repairs.of(namespace, name),
          brake: repairs.brake,
          dependenciesOf: incidents.dependencies.of,
          now: store.bus.context.clock.now(),
        });
        const exports = problemsByUid
          .values(workload.metadata.uid)
          .map(({ system, bridge, message, since }) => ({ system, bridge, message, since }));
        const rootCause = incidents.rootCauseOf(event, (other) => reaches(caller, other));
        return {
          body: {
            namespace,
            workload: name,
            state: event.state,
            probing: event.probing,
            rootCause,
            traffic,
            repair,
            exports,
          },
        };
      },
    }),
  ];
}
