import type { HealthEvent } from '@muster/contracts';
import type { Explanation } from '@muster/sdk/client/types';
import type { VNode } from 'preact';
import { pathOf } from '../data/api.ts';
import type { Row } from '../data/fleet.ts';
import { useReading } from '../data/reading.ts';
import type { List, Maintenance, Workload } from '../data/shapes.ts';
import { hrefOf } from '../location.ts';
import { EndMaintenance, StartMaintenance } from '../parts/maintenance.tsx';
import { Awaited, Card, chips, Facts, Page, When } from '../parts/page.tsx';
import { State } from '../parts/status.tsx';
import { Checks, Conditions } from './workload-checks.tsx';
import { Explained } from './workload-explained.tsx';

interface Props {
  readonly namespace: string;
  readonly name: string;
  readonly row: Row | undefined;
}

export function WorkloadPage({ namespace, name, row }: Props): VNode {
  const path = pathOf('workloads', namespace, name);
  const version = row && `${row.uid} ${row.revision}`;
  const workload = useReading<Workload>(path, { version });
  const explanation = useReading<Explanation>(`${path}/explain`, { version });
  // It is read from the store, and only a new event changes it.
  const history = useReading<List<HealthEvent>>(`${path}/history`, { version, poll: false });
  const status = workload.value?.status;
  const isRemoved = !status && history.value?.items.at(-1)?.state === 'removed';
  const state = row?.state ?? status?.state ?? (isRemoved ? 'removed' : undefined);
  const maintenance =
    state === 'maintenance' ? /^maintenance ([^:]+)/.exec((row ?? status)?.reason ?? '')?.[1] : undefined;

  const timeline = (
    <Card title="Timeline">
      {history.value ? <Timeline events={history.value.items} /> : <Awaited reading={history} />}
    </Card>
  );
  return (
    <Page
      title={name}
      note={namespace}
      aside={state && <State state={state} />}
      tools={
        maintenance === undefined ? (
          status && <StartMaintenance kind="workload" namespace={namespace} name={name} />
        ) : (
          <EndNamed namespace={namespace} name={maintenance} />
        )
      }
    >
      {workload.value ? (
        <div class="columns">
          <div>
            {explanation.value ? <Explained {...explanation.value} /> : <Awaited reading={explanation} />}
            <Checks {...workload.value} />
            {timeline}
          </div>
          <div>
            <Details {...workload.value} />
            <Conditions {...workload.value} />
          </div>
        </div>
      ) : isRemoved ? (
        timeline
      ) : (
        <Awaited reading={workload} />
      )}
    </Page>
  );
}

function EndNamed({ namespace, name }: Omit<Props, 'row'>): VNode | null {
  const { value } = useReading<Maintenance>(pathOf('maintenances', namespace, name));
  return value ? <EndMaintenance maintenance={value} /> : null;
}

const pairs = (map: Readonly<Record<string, string | number>> = {}): string[] =>
  Object.entries(map).map(([key, value]) => `${key}=${value}`);

function Details({ metadata, spec, status }: Workload): VNode {
  const { namespace } = metadata;
  const { service } = spec;
  return (
    <Card title="Details">
      <Facts
        facts={{
          Service: service && <a href={hrefOf(['workloads'], { namespace, service })}>{service}</a>,
          Mesh: <a href={hrefOf(['meshes'])}>{status.mesh || 'none'}</a>,
          Address: spec.address && <span class="mono">{spec.address}</span>,
          Ports: chips(pairs(spec.ports)),
          Agent: status.agent,
          Group: status.group,
          Locality: spec.locality,
          Network: spec.network,
          Weight: spec.weight?.toString(),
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

const MOMENTS = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  second: '2-digit',
  hourCycle: 'h23',
});

function Timeline({ events }: { readonly events: readonly HealthEvent[] }): VNode {
  if (events.length === 0) return <p class="faint">Its health has not been judged yet.</p>;
  return (
    <ol class="timeline">
      {events.toReversed().map(({ uid, revision, time, state, previousState, reason }) => (
        <li key={`${uid} ${revision}`}>
          <time class="faint" dateTime={time} title={time}>
            {MOMENTS.format(Date.parse(time))}
          </time>
          <State state={state} />
          {reason === '' ? (
            <span class="faint">
              {revision === 1 ? 'registered' : state === previousState ? 'details changed' : `was ${previousState}`}
            </span>
          ) : (
            <span>{reason}</span>
          )}
        </li>
      ))}
    </ol>
  );
}
