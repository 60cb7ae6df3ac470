import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { useReading } from '../data/reading.ts';
import { keyOf, type List, type Overview, type Repair } from '../data/shapes.ts';
import { hrefOf } from '../location.ts';
import { PauseRepairs } from '../parts/brake.tsx';
import { Grid, search, type Column } from '../parts/grid.tsx';
import { Some } from '../parts/lists.tsx';
import { Awaited, Card, DryRun, NoMatch, Page, Placeholder, SearchBox, When } from '../parts/page.tsx';
import { Status } from '../parts/status.tsx';
import { nameOf, Outcome, outcomeOf } from '../parts/steps.tsx';
import { sentence, withLocalTimes } from '../words.ts';

function stepOf({ spec: { steps = [] }, status }: Repair): string {
  const step = steps[status.steps.length - 1];
  return step ? `${status.steps.length} of ${steps.length}, ${nameOf(step)}` : '';
}

const COLUMNS: readonly Column<Repair>[] = [
  { title: 'Repair', width: '3.5fr', narrow: '1fr', text: ({ metadata }) => metadata.name },
  {
    title: 'Outcome',
    width: '13.5rem',
    narrow: '13rem',
    text: (repair) => `${outcomeOf(repair)}${repair.spec.dryRun ? ' dry run' : ''}`,
    cell: (repair) => <Outcome repair={repair} />,
  },
  { title: 'Namespace', width: '2fr', class: 'faint', text: ({ metadata }) => metadata.namespace },
  { title: 'Policy', width: '2.4fr', text: ({ spec }) => spec.policy ?? '' },
  { title: 'Step', width: '4fr', text: stepOf },
  { title: 'Message', width: '6fr', class: 'faint', text: ({ status }) => withLocalTimes(status.message) },
  {
    title: 'Started',
    width: '6.5rem',
    class: 'faint',
    text: () => '',
    cell: ({ metadata }) => <When time={metadata.creationTimestamp} />,
  },
];

/** So that a policy's link finds its own repairs and no others. */
const labelsOf = ({ metadata, spec }: Repair): Record<string, string> => ({
  ...metadata.labels,
  namespace: metadata.namespace,
  policy: spec.policy ?? '',
});

const activeThenNewest = (a: Repair, b: Repair): number =>
  Number(a.status.outcome !== '') - Number(b.status.outcome !== '') ||
  Date.parse(b.metadata.creationTimestamp ?? '') - Date.parse(a.metadata.creationTimestamp ?? '');

export function Repairs({ words, overview }: Readonly<{ words: string; overview: Overview | undefined }>): VNode {
  const reading = useReading<List<Repair>>('v1/remediations');
  const found = useMemo(
    () => search(reading.value?.items ?? [], COLUMNS, words, labelsOf).sort(activeThenNewest),
    [reading.value, words],
  );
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
    <div class="entries" role="list">
      <Some items={blocked} first={5}>
        {({ namespace, policy, dryRun, reason, message, since }) => (
          <div key={`${namespace} ${policy} ${reason}`} role="listitem" class="line">
            <Status look="warn">
              <a href={hrefOf(['policies', namespace, policy])}>
                {namespace}/{policy}
              </a>
              <DryRun dryRun={dryRun} />
            </Status>
            <span>{sentence(message)}</span>
            <When time={since} />
          </div>
        )}
      </Some>
    </div>
  </Card>
);
