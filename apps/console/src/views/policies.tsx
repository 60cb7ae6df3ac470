import { tryParseDuration } from '@muster/contracts/core';
import { findCondition } from '@muster/domain/model';
import type { VNode } from 'preact';
import { now } from '../data/clock.ts';
import { useReading } from '../data/reading.ts';
import { keyOf, type List, type Policy } from '../data/shapes.ts';
import { hrefOf } from '../location.ts';
import { Grid, search, type Column } from '../parts/grid.tsx';
import { Awaited, DryRun, NoMatch, Page, Placeholder, SearchBox } from '../parts/page.tsx';
import { Status, type Look } from '../parts/status.tsx';
import { nameOf } from '../parts/steps.tsx';
import { describeSelector, figure } from '../words.ts';

const HOLDS: Partial<Record<string, [Look, string]>> = {
  RepairsPaused: ['held', 'paused'],
  Paused: ['held', 'paused'],
  TooManyUnhealthy: ['bad', 'over budget'],
  TooFewUnhealthy: ['idle', 'below its range'],
  StormCooldown: ['busy', 'cooling down'],
};

/** It is green only while it has nothing to do, and could act. */
function stateOf({ metadata, spec, status }: Policy): [Look, string] {
  const allowed = findCondition(status.conditions, 'RemediationAllowed');
  const has = (type: string): boolean => findCondition(status.conditions, type)?.status === 'True';
  if (!allowed || status.observedGeneration !== metadata.generation) return ['unsure', 'not judged yet'];
  if (has('Exhausted')) return ['bad', 'has given up'];
  if (allowed.status !== 'True') return HOLDS[allowed.reason] ?? ['warn', 'held back'];
  if (has('InDoubt')) return ['warn', 'in doubt'];
  if (status.cases.some(({ ended }) => ended === '')) return ['busy', 'repairing'];
  if (Date.parse(status.lastActivity) + (tryParseDuration(spec.cooldown ?? '') ?? 0) > now() && spec.cooldown)
    return ['busy', 'cooling down'];
  if (status.unhealthy > 0) return ['warn', 'not repairing'];
  if (status.currentHealthy < status.expected) return ['warn', 'watching'];
  if (status.expected === 0) return ['idle', 'counts no target'];
  return [spec.dryRun ? 'idle' : 'good', 'all healthy'];
}

export function PolicyState({ policy }: { readonly policy: Policy }): VNode {
  const [look, word] = stateOf(policy);
  return (
    <span>
      <Status look={look}>{word}</Status>
      <DryRun dryRun={policy.spec.dryRun} />
    </span>
  );
}

export const stepsOf = ({ spec }: Policy): string => spec.steps?.map(nameOf).join(' → ') ?? '';

const COLUMNS: readonly Column<Policy>[] = [
  { title: 'Policy', width: '3fr', narrow: '1fr', text: ({ metadata }) => metadata.name },
  {
    title: 'State',
    width: '15rem',
    narrow: '14rem',
    text: (policy) => `${stateOf(policy)[1]}${policy.spec.dryRun ? ' dry run' : ''}`,
    cell: (policy) => <PolicyState policy={policy} />,
  },
  { title: 'Namespace', width: '2fr', class: 'faint', text: ({ metadata }) => metadata.namespace },
  {
    title: 'Healthy',
    width: '9rem',
    text: ({ status }) => `${figure(status.currentHealthy)} of ${figure(status.expected)}`,
  },
  { title: 'Selects', width: '4fr', class: 'mono', text: ({ spec }) => describeSelector(spec.selector) },
  { title: 'Steps', width: '4fr', class: 'faint', text: stepsOf },
];

const needsALook = (policy: Policy): number => Number(!['good', 'idle'].includes(stateOf(policy)[0]));

export function Policies({ words }: { readonly words: string }): VNode {
  const reading = useReading<List<Policy>>('v1/remediationpolicies');
  const found = search(reading.value?.items ?? [], COLUMNS, words).sort((a, b) => needsALook(b) - needsALook(a));
  return (
    <Page title="Policies" tools={<SearchBox words={words} label="Search policies" />}>
      {!reading.value ? (
        <Awaited reading={reading} />
      ) : reading.value.items.length === 0 ? (
        <Placeholder title="No policies yet">
          Nothing is repaired until you <code>muster apply</code> a RemediationPolicy.
        </Placeholder>
      ) : found.length === 0 ? (
        <NoMatch />
      ) : (
        <Grid
          key={words}
          label="Policies"
          columns={COLUMNS}
          items={found}
          keyOf={keyOf}
          linkOf={({ metadata }) => hrefOf(['policies', metadata.namespace, metadata.name])}
        />
      )}
    </Page>
  );
}
