import type { ServiceHealth } from '@muster/contracts';
import { compareText } from '@muster/contracts/core';
import type { VNode } from 'preact';
import { useServices } from '../data/following.ts';
import { keyOfService } from '../data/services.ts';
import { Grid, search, type Column } from '../parts/grid.tsx';
import { Followed, NoMatch, Page, Placeholder, SearchBox } from '../parts/page.tsx';
import { linkToService, rankOf, ServiceStatus, statusOf, Tiles, useTrafficNotes } from '../parts/service-status.tsx';
import { Bar, Legend, sharesOf, type Share } from '../parts/status.tsx';
import { figure } from '../words.ts';

const troublesOf = (service: ServiceHealth): Share[] =>
  sharesOf(service).filter(({ name, size }) => name !== 'healthy' && size > 0);

const columnsWith = (noteOn: (service: ServiceHealth) => string): Column<ServiceHealth>[] => [
  { title: 'Service', width: '3fr', narrow: '1fr', text: ({ service }) => service },
  { title: 'Namespace', width: '2fr', class: 'faint', text: ({ namespace }) => namespace },
  {
    title: 'Status',
    width: '9.5rem',
    narrow: '8.5rem',
    text: statusOf,
    cell: (service) => <ServiceStatus service={service} />,
  },
  {
    title: 'Get traffic',
    width: '9.5rem',
    narrow: '7.5rem',
    text: ({ serving, total }) => `${figure(serving)} of ${figure(total)}`,
  },
  { title: 'Health', width: '3fr', text: () => '', cell: (service) => <Bar shares={sharesOf(service)} /> },
  {
    title: 'Why',
    width: '7fr',
    text: (service) =>
      [noteOn(service), ...troublesOf(service).map(({ size, name }) => `${figure(size)} ${name}`)].join(' '),
    cell: (service) => (
      <span class="legend">
        {noteOn(service) && <span>{noteOn(service)}</span>}
        <Legend shares={troublesOf(service)} />
      </span>
    ),
  },
];

export const NoServices = (): VNode => (
  <Placeholder title="No services yet">
    One appears with its first workload. Run <code>muster agent</code> on a host, or <code>muster apply</code> a
    Workload.
  </Placeholder>
);

export function ServiceList({ words }: { readonly words: string }): VNode {
  const feed = useServices();
  const columns = columnsWith(useTrafficNotes());
  const all = [...(feed.model?.values() ?? [])];
  const found = search(all, columns, words)
    .map((service) => ({ service, order: `${rankOf(service)} ${service.namespace} ${service.service}` }))
    .sort((a, b) => compareText(a.order, b.order))
    .map(({ service }) => service);
  return (
    <Page title="Services" tools={<SearchBox words={words} label="Search services" />}>
      <Followed feed={feed}>
        <Tiles version={feed.version} />
        {!feed.model ? (
          <Placeholder title="Loading…" />
        ) : all.length === 0 ? (
          <NoServices />
        ) : found.length === 0 ? (
          <NoMatch />
        ) : (
          <Grid
            key={words}
            label="Services"
            columns={columns}
            items={found}
            keyOf={keyOfService}
            linkOf={linkToService}
          />
        )}
      </Followed>
    </Page>
  );
}
