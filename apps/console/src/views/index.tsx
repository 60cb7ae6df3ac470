import type { VNode } from 'preact';
import type { Overview } from '../data/shapes.ts';
import { hrefOf, type Place } from '../location.ts';
import { Page, Placeholder } from '../parts/page.tsx';
import { Audit } from './audit.tsx';
import { IncidentPage } from './incident.tsx';
import { Incidents } from './incidents.tsx';
import { Maintenances } from './maintenances.tsx';
import { Meshes } from './meshes.tsx';
import { Policies } from './policies.tsx';
import { PolicyPage } from './policy.tsx';
import { RepairPage } from './repair.tsx';
import { Repairs } from './repairs.tsx';
import { ServicePage } from './service.tsx';
import { ServiceList } from './services.tsx';
import { WorkloadPage } from './workload.tsx';
import { Workloads } from './workloads.tsx';

type View<Props> = (props: Props) => VNode;

/** At `#/SECTION`. */
const LISTS = new Map<
  string,
  View<Readonly<{ words: string; query: URLSearchParams; overview: Overview | undefined }>>
>([
  ['incidents', Incidents],
  ['services', ServiceList],
  ['workloads', Workloads],
  ['meshes', Meshes],
  ['policies', Policies],
  ['repairs', Repairs],
  ['maintenance', Maintenances],
  ['audit', Audit],
]);

/** At `#/SECTION/NAMESPACE/NAME`. */
const PAGES = new Map<string, View<Readonly<{ namespace: string; name: string }>>>([
  ['incidents', IncidentPage],
  ['services', ServicePage],
  ['workloads', WorkloadPage],
  ['policies', PolicyPage],
  ['repairs', RepairPage],
]);

export const SECTIONS = [...LISTS.keys()];

export function View({
  place: { path, query },
  overview,
}: {
  readonly place: Place;
  readonly overview: Overview | undefined;
}): VNode {
  const [section = 'incidents', namespace = '', name = ''] = path;
  const [List, One] = [LISTS.get(section), PAGES.get(section)];
  if (List && path.length < 2) return <List words={query.get('q') ?? ''} query={query} overview={overview} />;
  if (One && path.length === 3) return <One namespace={namespace} name={name} />;
  return (
    <Page title="Not found">
      <Placeholder title="There is no such view">
        <a href={hrefOf([])}>Go to the first page</a>
      </Placeholder>
    </Page>
  );
}
