import type { ServiceHealth } from '@muster/contracts';
import { isSameService } from '@muster/contracts/core';
import { serviceKey } from '@muster/domain/incidents/causes';
import type { HistoryEntry } from '@muster/sdk/client/types';
import type { VNode } from 'preact';
import { withQuery } from '../data/api.ts';
import type { Row } from '../data/fleet.ts';
import { useFleet } from '../data/following.ts';
import { useReading } from '../data/reading.ts';
import { keyOfService } from '../data/services.ts';
import { keyOf, type Incident, type List } from '../data/shapes.ts';
import { hrefOf } from '../location.ts';
import { Grid, type Column } from '../parts/grid.tsx';
import { Timeline } from '../parts/lists.tsx';
import { MaintenancesOver, StartMaintenance } from '../parts/maintenance.tsx';
import { Awaited, Card, Followed, Notice, Page, Placeholder } from '../parts/page.tsx';
import { ServiceStatus, useTrafficNotes } from '../parts/service-status.tsx';
import { Bar, Legend, sharesOf, State } from '../parts/status.tsx';
import { figure, sentence, withLocalTimes } from '../words.ts';
import { linkToIncident } from './incident.tsx';
import { Availability } from './service-availability.tsx';
import { Dependencies } from './service-dependencies.tsx';
import { COLUMNS, linkToWorkload } from './workloads.tsx';

type Props = Readonly<{ namespace: string; name: string }>;

const INSTANCE_COLUMNS: readonly Column<Row>[] = [
  ...COLUMNS.filter(({ title }) => ['Workload', 'State'].includes(title)),
  {
    title: 'Weight',
    width: '8rem',
    text: ({ weight, ownWeight }) => `${weight}${ownWeight === undefined ? '' : `, not ${ownWeight}`}`,
  },
  ...COLUMNS.filter(({ title }) => title === 'Reason'),
];

export function ServicePage({ namespace, name }: Props): VNode {
  const feed = useFleet(namespace, 'service', name);
  const rows = feed.model?.all ?? [];
  const { items = [] } = useReading<List<ServiceHealth>>('v1/services', { version: String(feed.version) }).value ?? {};
  const services = new Map(items.map((each) => [keyOfService(each), each]));
  const own = services.get(serviceKey(namespace, name));
  const noteOn = useTrafficNotes();
  return (
    <Page
      title={name}
      note={namespace}
      aside={own && <ServiceStatus service={own} />}
      tools={<StartMaintenance kind="service" namespace={namespace} name={name} />}
    >
      <OpenIncidents namespace={namespace} name={name} />
      <Followed feed={feed}>
        <div class="columns">
          <div>
            <Card
              title="Instances"
              note={own && `traffic goes to ${figure(own.serving)} of ${figure(own.total)}`}
              tools={<a href={hrefOf(['workloads'], { namespace, service: name })}>Search them</a>}
            >
              {own && noteOn(own) && <p class="verdict">{sentence(noteOn(own))}</p>}
              {own && <Bar shares={sharesOf(own)} />}
              {own && <Legend shares={sharesOf(own)} />}
              {rows.length === 0 ? (
                <Placeholder title={feed.model ? 'It has no instances' : 'Loading…'} />
              ) : (
                <Grid
                  label="Instances"
                  columns={INSTANCE_COLUMNS}
                  items={rows}
                  keyOf={({ key }) => key}
                  linkOf={linkToWorkload}
                  mostRows={8}
                />
              )}
            </Card>
            <MaintenancesOver namespace={namespace} rows={rows} />
            <Dependencies own={serviceKey(namespace, name)} services={services} />
            <History namespace={namespace} name={name} />
          </div>
          <div>
            <Availability namespace={namespace} name={name} />
          </div>
        </div>
      </Followed>
    </Page>
  );
}

function OpenIncidents({ namespace, name }: Props): VNode {
  const { items = [] } = useReading<List<Incident>>('v1/incidents').value ?? {};
  const own = items.filter(
    ({ status: { state, cause, affected } }) =>
      state !== 'resolved' &&
      [cause, ...affected].some((each) => each.namespace === namespace && isSameService(each.service, name)),
  );
  return (
    <>
      {own.map((incident) => (
        <Notice
          key={keyOf(incident)}
          look={incident.status.state === 'open' ? 'bad' : 'busy'}
          title={`An incident is ${incident.status.state}.`}
        >
          <a href={linkToIncident(incident)}>{sentence(incident.status.summary)}</a>
        </Notice>
      ))}
    </>
  );
}

function History({ namespace, name }: Props): VNode {
  const reading = useReading<List<HistoryEntry> & { next?: string }>(
    withQuery(`v1/namespaces/${encodeURIComponent(namespace)}/history`, { service: name }),
  );
  const entries = reading.value?.items.map(({ time, type, name, state, message }) => ({
    time,
    status: <State state={state} />,
    text: `${type === 'health' || type === 'maintenance' ? '' : `${type} `}${name}${message && `: ${withLocalTimes(message)}`}`,
  }));
  return (
    <Card
      title="Timeline"
      note={
        reading.value?.next
          ? withLocalTimes(`too much has happened, so it stops at ${reading.value.next}`)
          : 'the last 24 hours'
      }
    >
      {!entries ? (
        <Awaited reading={reading} />
      ) : entries.length === 0 ? (
        <p class="faint">Nothing has happened.</p>
      ) : (
        <Timeline entries={entries} />
      )}
    </Card>
  );
}
