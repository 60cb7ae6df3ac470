import { compareText } from '@muster/contracts/core';
import type { VNode } from 'preact';
import { useServices } from '../data/following.ts';
import { useReading } from '../data/reading.ts';
import { keyOfService, type Services } from '../data/services.ts';
import { keyOf, type Incident, type List } from '../data/shapes.ts';
import { Grid, search, type Column } from '../parts/grid.tsx';
import { Some } from '../parts/lists.tsx';
import { Awaited, Card, Followed, NoMatch, Page, Placeholder, SearchBox, When } from '../parts/page.tsx';
import { linkToService, rankOf, ServiceStatus, statusOf, Tiles } from '../parts/service-status.tsx';
import { count, roughly, withLocalTimes } from '../words.ts';
import { describeCause, IncidentCard, linkToIncident } from './incident.tsx';
import { NoServices } from './services.tsx';

const COLUMNS: readonly Column<Incident>[] = [
  { title: 'Incident', width: '2.5fr', narrow: '1fr', text: ({ metadata }) => metadata.name },
  { title: 'Namespace', width: '2fr', class: 'faint', text: ({ metadata }) => metadata.namespace },
  { title: 'Cause', width: '3fr', text: describeCause },
  { title: 'Summary', width: '7fr', text: ({ status }) => withLocalTimes(status.summary) },
  {
    title: 'Lasted',
    width: '5.5rem',
    narrow: '5rem',
    text: ({ status }) => roughly(Date.parse(status.recovered || status.resolved) - Date.parse(status.started)),
  },
  {
    title: 'Started',
    width: '6.5rem',
    narrow: '6.5rem',
    class: 'faint',
    text: () => '',
    cell: ({ status }) => <When time={status.started} />,
  },
];

/** What needs someone comes first. */
const urgencyOf = ({ status: { state, silencedBy, severity, started } }: Incident): string =>
  `${state} ${silencedBy && '~'}${severity} ${started}`;

export function Incidents({ words }: { readonly words: string }): VNode {
  const feed = useServices();
  const reading = useReading<List<Incident>>('v1/incidents');
  const all = reading.value?.items ?? [];
  const open = all
    .filter(({ status }) => status.state !== 'resolved')
    .sort((a, b) => compareText(urgencyOf(a), urgencyOf(b)));
  const resolved = all
    .filter(({ status }) => status.state === 'resolved')
    .sort((a, b) => compareText(b.status.started, a.status.started));
  const found = search(resolved, COLUMNS, words);
  return (
    <Page
      title="Incidents"
      note={reading.value && (open.length === 0 ? 'none is open' : count(open.length, 'is open', 'are open'))}
    >
      {!reading.value && <Awaited reading={reading} />}
      <Some items={open} first={10}>
        {(incident) => <IncidentCard key={keyOf(incident)} incident={incident} entries={4} />}
      </Some>
      <Followed feed={feed}>
        <Tiles version={feed.version} />
        {!feed.model ? (
          <Placeholder title="Loading…" />
        ) : feed.model.size === 0 ? (
          <NoServices />
        ) : (
          <Troubled services={feed.model} />
        )}
      </Followed>
      {resolved.length > 0 && (
        <Card title="Resolved" tools={<SearchBox words={words} label="Search resolved incidents" />}>
          {found.length === 0 ? (
            <NoMatch />
          ) : (
            <Grid
              key={words}
              label="Resolved incidents"
              columns={COLUMNS}
              items={found}
              keyOf={keyOf}
              linkOf={linkToIncident}
              mostRows={12}
            />
          )}
        </Card>
      )}
    </Page>
  );
}

/** An incident opens only after `alertAfter`, so its absence is no proof of health. */
function Troubled({ services }: { readonly services: Services }): VNode | null {
  const troubled = [...services.values()]
    .filter((each) => !['healthy', 'drained'].includes(statusOf(each)))
    .sort((a, b) => rankOf(a) - rankOf(b) || compareText(a.service, b.service));
  if (troubled.length === 0) return null;
  return (
    <Card title="Services in trouble now">
      <div class="chips">
        <Some items={troubled} first={30}>
          {(each) => (
            <a key={keyOfService(each)} href={linkToService(each)} title={keyOfService(each)}>
              {each.service} <ServiceStatus service={each} />
            </a>
          )}
        </Some>
      </div>
    </Card>
  );
}
