import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { matcherOf } from '../data/fleet.ts';
import { useReading } from '../data/reading.ts';
import { keyOf, type List, type Overview, type Repair } from '../data/shapes.ts';
import { hrefOf } from '../location.ts';
import { PauseRepairs } from '../parts/brake.tsx';
import { Grid, type Column } from '../parts/grid.tsx';
import { Awaited, Card, NoMatch, Page, Placeholder, SearchBox, When } from '../parts/page.tsx';
import { Status } from '../parts/status.tsx';
import { nameOf, Outcome } from '../parts/steps.tsx';
import { sentence } from '../words.ts';

function stepOf({ spec: { steps = [] }, status }: Repair): string {
  const step = steps[status.steps.length - 1];
  return step ? `${status.steps.length} of ${steps.length}, ${nameOf(step)}` : '';
}

const COLUMNS: readonly Column<Repair>[] = [
  { title: 'Repair', width: '3fr', cell: ({ metadata }) => metadata.name },
  { title: 'Outcome', width: '9rem', cell: ({ status }) => <Outcome outcome={status.outcome} /> },
  { title: 'Namespace', width: '2fr', class: 'faint', cell: ({ metadata }) => metadata.namespace },
  { title: 'Policy', width: '2.4fr', cell: ({ spec }) => spec.policy },
  { title: 'Step', width: '4fr', cell: stepOf },
  { title: 'Message', width: '6fr', class: 'faint', cell: ({ status }) => status.message },
  {
    title: 'Started',
    width: '6.5rem',
    class: 'faint',
    cell: ({ metadata }) => <When time={metadata.creationTimestamp} />,
  },
];

const activeThenNewest = (a: Repair, b: Repair): number =>
  Number(a.status.outcome !== '') - Number(b.status.outcome !== '') ||
  Date.parse(b.metadata.creationTimestamp ?? '') - Date.parse(a.metadata.creationTimestamp ?? '');

export function Repairs({ words, overview }: Readonly<{ words: string; overview: Overview | undefined }>): VNode {
  const reading = useReading<List<Repair>>('v1/remediations');
  const found = useMemo(() => {
    const matches = matcherOf(words);
    return (reading.value?.items ?? [])
      .filter(({ metadata, spec, status }) =>
        matches(`${metadata.name} ${metadata.namespace}/${spec.policy ?? ''} ${status.outcome}`),
      )
      .sort(activeThenNewest);
  }, [reading.value, words]);
  return (
    <Page
      title="Repairs"
      tools={
        <>
          {overview?.brake.paused === false && <PauseRepairs />}
          <SearchBox words={words} label="Search repairs" />
        </>
      }
    >
      {overview && overview.blocked.length > 0 && <Blocked blocked={overview.blocked} />}
      {!reading.value ? (
        <Awaited reading={reading} />
      ) : reading.value.items.length === 0 ? (
        <Placeholder title="No repairs yet">
          One starts when a <a href={hrefOf(['policies'])}>policy</a> finds a workload unhealthy.
        </Placeholder>
      ) : found.length === 0 ? (
        <NoMatch />
      ) : (
        <Grid
          key={words}
          label="Repairs"
          columns={COLUMNS}
          items={found}
          keyOf={keyOf}
          linkOf={({ metadata }) => hrefOf(['repairs', metadata.namespace, metadata.name])}
        />
      )}
    </Page>
  );
}

const Blocked = ({ blocked }: Pick<Overview, 'blocked'>): VNode => (
  <Card title="Held back">
    <ul class="entries">
      {blocked.map(({ namespace, policy, reason, message, since }) => (
        <li key={`${namespace} ${policy} ${reason}`} class="line">
          <Status look="warn">
            <a href={hrefOf(['policies'], { q: `${namespace}/${policy}` })}>
              {namespace}/{policy}
            </a>
          </Status>
          <span>{sentence(message)}</span>
          <When time={since} />
        </li>
      ))}
    </ul>
  </Card>
);
