import { compareText } from '@muster/contracts/core';
import { isRoutableState } from '@muster/domain/model';
import type { VNode } from 'preact';
import { matcherOf, type Fleet, type Service } from '../data/fleet.ts';
import type { FleetStream } from '../data/fleet-stream.ts';
import { hrefOf } from '../location.ts';
import { Grid, type Column } from '../parts/grid.tsx';
import { AwaitedFleet, NoMatch, Page, Placeholder, SearchBox } from '../parts/page.tsx';
import { Bar, Legend, sharesOf, Status } from '../parts/status.tsx';
import { figure } from '../words.ts';

/** The worst first, as in the table. */
const STATUSES = {
  down: { rank: 0, look: 'bad' },
  /** Instances are well, but in no mesh or of no weight. */
  unrouted: { rank: 1, look: 'warn' },
  'failing open': { rank: 2, look: 'warn' },
  impaired: { rank: 3, look: 'warn' },
  drained: { rank: 4, look: 'held' },
  healthy: { rank: 5, look: 'good' },
} as const;

function statusOf({ total, traffic, states }: Service): keyof typeof STATUSES {
  const onDuty = total - (states.get('maintenance') ?? 0);
  if (onDuty === 0) return 'drained';
  if (traffic.serving === 0)
    return [...states].some(([state, size]) => size > 0 && isRoutableState(state)) ? 'unrouted' : 'down';
  if (traffic.failingOpen) return 'failing open';
  return states.get('healthy') === onDuty ? 'healthy' : 'impaired';
}

const rankOf = (service: Service): number => STATUSES[statusOf(service)].rank;

const COLUMNS: readonly Column<Service>[] = [
  { title: 'Service', width: '3fr', cell: ({ name }) => name },
  { title: 'Namespace', width: '2fr', class: 'faint', cell: ({ namespace }) => namespace },
  {
    title: 'Status',
    width: '9.5rem',
    cell: (service) => <Status look={STATUSES[statusOf(service)].look}>{statusOf(service)}</Status>,
  },
  {
    title: 'Get traffic',
    width: '9.5rem',
    cell: ({ traffic, total }) => `${figure(traffic.serving)} of ${figure(total)}`,
  },
  { title: 'Health', width: '4fr', cell: (service) => <Bar shares={sharesOf(service)} /> },
  {
    title: 'Not healthy',
    width: '6fr',
    cell: (service) => <Legend shares={sharesOf(service).filter(({ name }) => name !== 'healthy')} />,
  },
];

export function Services({ feed, words }: { readonly feed: FleetStream; readonly words: string }): VNode {
  const { fleet } = feed;
  return (
    <Page title="Services" tools={<SearchBox words={words} label="Search services" />}>
      {fleet && fleet.totals.total > 0 && <Summary fleet={fleet} />}
      {fleet ? <Table fleet={fleet} words={words} /> : <AwaitedFleet feed={feed} />}
    </Page>
  );
}

const Summary = ({ fleet }: { readonly fleet: Fleet }): VNode => (
  <div class="tiles">
    {sharesOf(fleet.totals).map(({ look, name, size }) => (
      <a key={name} class={size === 0 ? 'card none' : 'card'} href={hrefOf(['workloads'], { state: name })}>
        <strong>{figure(size)}</strong>
        <Status look={look}>{name}</Status>
      </a>
    ))}
  </div>
);

function Table({ fleet, words }: { readonly fleet: Fleet; readonly words: string }): VNode {
  if (fleet.services.size === 0) {
    return (
      <Placeholder title="No services yet">
        One appears with its first workload. Run <code>muster agent</code> on a host, or <code>muster apply</code> a
        Workload.
      </Placeholder>
    );
  }
  const matches = matcherOf(words);
  const services = [...fleet.services.values()]
    .filter(({ key }) => matches(key))
    .map((service) => ({ service, rank: rankOf(service) }))
    .sort((a, b) => a.rank - b.rank || compareText(a.service.key, b.service.key))
    .map(({ service }) => service);
  if (services.length === 0) return <NoMatch />;
  return (
    <Grid
      key={words}
      label="Services"
      columns={COLUMNS}
      items={services}
      keyOf={({ key }) => key}
      linkOf={({ namespace, name }) => hrefOf(['workloads'], { namespace, service: name })}
    />
  );
}
