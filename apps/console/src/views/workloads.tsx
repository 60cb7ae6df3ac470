import type { VNode } from 'preact';
import type { Row, Search } from '../data/fleet.ts';
import type { FleetStream } from '../data/fleet-stream.ts';
import { hrefOf, refine } from '../location.ts';
import { Grid, type Column } from '../parts/grid.tsx';
import { StartMaintenance } from '../parts/maintenance.tsx';
import { AwaitedFleet, NoMatch, Page, Placeholder, SearchBox, When } from '../parts/page.tsx';
import { LISTED_STATES, State } from '../parts/status.tsx';
import { count } from '../words.ts';

const COLUMNS: readonly Column<Row>[] = [
  { title: 'Workload', width: '3fr', cell: ({ workload }) => workload },
  { title: 'State', width: '10.5rem', cell: ({ state }) => <State state={state} /> },
  { title: 'Namespace', width: '2fr', class: 'faint', cell: ({ namespace }) => namespace },
  { title: 'Service', width: '2fr', cell: ({ service }) => service },
  { title: 'Address', width: '2.4fr', class: 'mono faint', cell: ({ address }) => address },
  { title: 'Agent', width: '2fr', class: 'faint', cell: ({ agent }) => agent },
  { title: 'Reason', width: '6fr', cell: ({ reason }) => reason },
  { title: 'Changed', width: '6.5rem', class: 'faint', cell: ({ time }) => <When time={time} /> },
];

export function Workloads({ feed, query }: { readonly feed: FleetStream; readonly query: URLSearchParams }): VNode {
  const read = (name: string): string => query.get(name) ?? '';
  const search: Search = {
    words: read('q'),
    state: read('state'),
    namespace: read('namespace'),
    service: read('service'),
  };
  const { namespace, service } = search;
  const rows = feed.fleet?.find(search);
  return (
    <Page
      title="Workloads"
      note={rows && count(rows.length, 'workload')}
      tools={
        <>
          {namespace !== '' && service !== '' && (
            <StartMaintenance kind="service" namespace={namespace} name={service} />
          )}
          <SearchBox words={search.words} label="Search names, addresses, labels" />
        </>
      }
    >
      <Filters search={search} />
      {!rows ? (
        <AwaitedFleet feed={feed} />
      ) : feed.fleet?.totals.total === 0 ? (
        <Placeholder title="No workloads yet">
          Run <code>muster agent</code> on a host, or <code>muster apply</code> a Workload.
        </Placeholder>
      ) : rows.length === 0 ? (
        <NoMatch />
      ) : (
        <Grid
          key={query.toString()}
          label="Workloads"
          columns={COLUMNS}
          items={rows}
          keyOf={({ key }) => key}
          linkOf={(row) => hrefOf(['workloads', row.namespace, row.workload])}
        />
      )}
    </Page>
  );
}

const Filters = ({ search }: { readonly search: Search }): VNode => (
  <div class="filters" role="group" aria-label="Filters">
    {['', ...LISTED_STATES].map((state) => (
      <button key={state} aria-pressed={search.state === state} onClick={() => refine({ state })}>
        {state === '' ? 'All states' : <State state={state} />}
      </button>
    ))}
    {(['namespace', 'service'] as const)
      .filter((name) => search[name] !== '')
      .map((name) => (
        <button key={name} class="applied" title="Remove this filter" onClick={() => refine({ [name]: '' })}>
          {name}: {search[name]} <span aria-label="remove">×</span>
        </button>
      ))}
  </div>
);
