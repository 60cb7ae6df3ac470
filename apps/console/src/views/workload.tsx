import type { HealthEvent } from '@muster/contracts';
import type { Explanation } from '@muster/sdk/client/types';
import type { VNode } from 'preact';
import { pathOf } from '../data/api.ts';
import type { Row } from '../data/fleet.ts';
import { useFleet } from '../data/following.ts';
import { useReading } from '../data/reading.ts';
import type { List, Workload } from '../data/shapes.ts';
import { hrefOf } from '../location.ts';
import { Timeline, type Happening } from '../parts/lists.tsx';
import { MaintenancesOver, StartMaintenance } from '../parts/maintenance.tsx';
import { ResetWeight, SetWeight } from '../parts/overrides.tsx';
import { Awaited, Card, chips, Facts, Followed, Page, When } from '../parts/page.tsx';
import { linkToService } from '../parts/service-status.tsx';
import { State } from '../parts/status.tsx';
import { withLocalTimes } from '../words.ts';
import { Checks, Conditions, Locations } from './workload-checks.tsx';
import { Explained } from './workload-explained.tsx';

export function WorkloadPage({ namespace, name }: Readonly<{ namespace: string; name: string }>): VNode {
  const path = pathOf('workloads', namespace, name);
  const feed = useFleet(namespace, 'workload', name);
  const rows = feed.model?.all ?? [];
  const [row] = rows;
  // It may go after it is read, and before the feed has a row to lose.
  const version = row ? `${row.uid} ${row.revision}` : feed.model && 'absent';
  const workload = useReading<Workload>(path, { version });
  const explanation = useReading<Explanation>(`${path}/explain`, { version });
  // It is read from the store, and only a new event changes it.
  const history = useReading<List<HealthEvent>>(`${path}/history`, { version, poll: false });
  const status = workload.value?.status;
  const isRemoved = !status && history.value?.items.at(-1)?.state === 'removed';
  const state = row?.state ?? status?.state ?? (isRemoved ? 'removed' : undefined);

  const timeline = (
    <Card title="Timeline">
      {!history.value ? (
        <Awaited reading={history} />
      ) : history.value.items.length === 0 ? (
        <p class="faint">Its health has not been judged yet.</p>
      ) : (
        <Timeline entries={history.value.items.map(entryOf)} />
      )}
    </Card>
  );
  const tools = row && (
    <>
      {row.ownWeight !== undefined && <ResetWeight namespace={namespace} name={name} />}
      {row.service !== '' && <SetWeight namespace={namespace} name={name} weight={row.weight} />}
      <StartMaintenance kind="workload" namespace={namespace} name={name} />
    </>
  );
  return (
    <Page title={name} note={namespace} aside={state && <State state={state} />} tools={tools}>
      <Followed feed={feed}>
        {workload.value ? (
          <div class="columns">
            <div>
              {explanation.value ? <Explained {...explanation.value} /> : <Awaited reading={explanation} />}
              <MaintenancesOver namespace={namespace} rows={rows} />
              <Checks {...workload.value} />
              <Locations probing={explanation.value?.probing} />
              {timeline}
            </div>
            <div>
              <Details {...workload.value} row={row} />
              <Conditions {...workload.value} />
            </div>
          </div>
        ) : isRemoved ? (
          timeline
        ) : (
          <Awaited reading={workload} />
        )}
      </Followed>
    </Page>
  );
}

const pairs = (map: Readonly<Record<string, string | number>> = {}): string[] =>
  Object.entries(map).map(([key, value]) => `${key}=${value}`);

function Details({ metadata, spec, status, row }: Workload & { readonly row: Row | undefined }): VNode {
  const { namespace } = metadata;
  const { service } = spec;
  return (
    <Card title="Details">
      <Facts
        facts={{
          Service: service && <a href={linkToService({ namespace, service })}>{service}</a>,
          Mesh: <a href={hrefOf(['meshes'])}>{status.mesh || 'none'}</a>,
          Address: spec.address && <span class="mono">{spec.address}</span>,
          Ports: chips(pairs(spec.ports)),
          Agent: status.agent,
          Group: status.group,
          Locality: spec.locality,
          Network: spec.network,
          Weight:
            row?.ownWeight === undefined
              ? spec.weight?.toString()
              : `${row.weight}, in place of its own ${row.ownWeight}`,
          Labels: chips(pairs(metadata.labels)),
          Annotations: chips(pairs(metadata.annotations)),
          Tags: chips(spec.tags ?? []),
          Actions: chips(status.actions),
          'Managed by': status.managedBy,
          Created: <When time={metadata.creationTimestamp} />,
        }}
      />
    </Card>
  );
}

function entryOf({ revision, time, state, previousState, reason }: HealthEvent): Happening {
  const change = revision === 1 ? 'registered' : state === previousState ? 'details changed' : `was ${previousState}`;
  return {
    time,
    status: <State state={state} />,
    text: reason ? withLocalTimes(reason) : <span class="faint">{change}</span>,
  };
}
