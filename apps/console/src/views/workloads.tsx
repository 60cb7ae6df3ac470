import type { VNode } from 'preact';
import type { Row, Search } from '../data/fleet.ts';
import { useWholeFleet } from '../data/following.ts';
import { hrefOf, refine } from '../location.ts';
import { Grid, type Column } from '../parts/grid.tsx';
import { Followed, NoMatch, Page, Placeholder, SearchBox, When } from '../parts/page.tsx';
import { LISTED_STATES, State } from '../parts/status.tsx';
import { count, withLocalTimes } from '../words.ts';

export const COLUMNS: readonly Column<Row>[] = [
  { title: 'Workload', width: '4fr', narrow: '1fr', text: ({ workload }) => workload },
  {
    title: 'State',
    width: '10.5rem',
    narrow: '10.5rem',
    text: ({ state }) => state,
    cell: ({ state }) => <State state={state} />,
  },
  { title: 'Namespace', width: '2fr', class: 'faint', text: ({ namespace }) => namespace },
  { title: 'Service', width: '2fr', text: ({ service }) => service },
  { title: 'Address', width: '2.6fr', class: 'mono faint', text: ({ address }) => address },
  { title: 'Agent', width: '2fr', class: 'faint', text: ({ agent }) => agent },
  { title: 'Reason', width: '6fr', text: ({ reason }) => withLocalTimes(reason) },
  { title: 'Changed', width: '6.5rem', class: 'faint', text: () => '', cell: ({ time }) => <When time={time} /> },
];

export const linkToWorkload = ({ namespace, workload }: Pick<Row, 'namespace' | 'workload'>): string =>
  hrefOf(['workloads', namespace, workload]);

export function Workloads({ query }: { readonly query: URLSearchParams }): VNode {
  const feed = useWholeFleet();
  const read = (name: string): string => query.get(name) ?? '';
  const search: Search = {
    words: read('q'),
    state: read('state'),
    namespace: read('namespace'),
    service: read('service'),
    selector: read('selector'),
  };
  // The first snapshot is shown as it comes.
  const rows = (feed.model ?? feed.incoming)?.find(search) ?? [];
  return (
    <Page
      title="Workloads"
      note={`${count(rows.length, 'workload')}${feed.model ? '' : ' so far'}`}
      tools={<SearchBox words={search.words} label="Search names, addresses, labels" />}
    >
      <Filters search={search} />
      <Followed feed={feed}>
        {rows.length > 0 ? (
          <Grid
            key={query.toString()}
            label="Workloads"
            columns={COLUMNS}
            items={rows}
            keyOf={({ key }) => key}
            linkOf={linkToWorkload}
          />
        ) : !feed.model ? (
          <Placeholder title="Loading…" />
        ) : feed.model.all.length === 0 ? (
          <Placeholder title="No workloads yet">
            Run <code>muster agent</code> on a host, or <code>muster apply</code> a Workload.
          </Placeholder>
        ) : (
          <NoMatch />
        )}
      </Followed>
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
    {(['namespace', 'service', 'selector'] as const)
      .filter((name) => search[name] !== '')
      .map((name) => (
        <button key={name} class="applied" title="Remove this filter" onClick={() => refine({ [name]: '' })}>
          {name}: {search[name]} <span aria-label="remove">×</span>
        </button>
      ))}
  </div>
);
