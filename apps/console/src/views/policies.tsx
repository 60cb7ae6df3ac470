import { findCondition } from '@muster/domain/model';
import type { VNode } from 'preact';
import { matcherOf } from '../data/fleet.ts';
import { useReading } from '../data/reading.ts';
import { keyOf, type List, type Policy } from '../data/shapes.ts';
import { hrefOf } from '../location.ts';
import { Awaited, Card, chips, Facts, NoMatch, Page, Placeholder, SearchBox } from '../parts/page.tsx';
import { Bar, Legend, Status, type Look, type Share } from '../parts/status.tsx';
import { nameOf } from '../parts/steps.tsx';
import { count, describeSelector, figure, sentence } from '../words.ts';

const MOST_SHOWN = 100;

const HOLDS: Partial<Record<string, [Look, string]>> = {
  RepairsPaused: ['held', 'paused'],
  Paused: ['held', 'paused'],
  TooManyUnhealthy: ['bad', 'over budget'],
  TooFewUnhealthy: ['idle', 'below its range'],
  StormCooldown: ['busy', 'cooling down'],
};

export function Policies({ words }: { readonly words: string }): VNode {
  const reading = useReading<List<Policy>>('v1/remediationpolicies');
  const matches = matcherOf(words);
  const found = reading.value?.items.filter((policy) => matches(keyOf(policy))) ?? [];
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
        <div class="pair">
          {found.slice(0, MOST_SHOWN).map((policy) => (
            <PolicyCard key={keyOf(policy)} policy={policy} />
          ))}
        </div>
      )}
      {found.length > MOST_SHOWN && <p class="faint">Search to see the other {figure(found.length - MOST_SHOWN)}.</p>}
    </Page>
  );
}

function statusOf({ spec, status }: Policy): [Look, string] {
  const allowed = findCondition(status.conditions, 'RemediationAllowed');
  if (!allowed) return ['unsure', 'not judged yet'];
  if (allowed.status !== 'True') return HOLDS[allowed.reason] ?? ['warn', 'held back'];
  return spec.dryRun ? ['idle', 'dry run'] : ['good', 'within budget'];
}

function PolicyCard({ policy }: { readonly policy: Policy }): VNode {
  const { metadata, spec, status } = policy;
  const { expected, currentHealthy, pending, unhealthy } = status;
  const [look, word] = statusOf(policy);
  const allowed = findCondition(status.conditions, 'RemediationAllowed');
  const troubles = status.conditions.filter((each) => each !== allowed && each.status === 'True');
  const active = status.cases.filter(({ ended }) => ended === '');
  const shares: Share[] = [
    { look: 'good', name: 'healthy', size: currentHealthy },
    { look: 'warn', name: 'not yet timed out', size: pending },
    { look: 'bad', name: 'unhealthy', size: unhealthy },
    { look: 'unsure', name: 'unsettled', size: expected - currentHealthy - pending - unhealthy },
  ];
  const rules = (spec.unhealthyConditions ?? []).map(
    ({ type = '', status = '', timeout = '0s' }) => `${type}=${status} for ${timeout}`,
  );
  return (
    <Card title={metadata.name} note={metadata.namespace} tools={<Status look={look}>{word}</Status>}>
      <Bar shares={shares} />
      <Legend shares={shares} />
      <Facts
        facts={{
          Budget: allowed && sentence(allowed.message),
          Room: allowed?.status === 'True' && `${count(status.remediationsAllowed, 'more target')} may fail`,
          Selects: chips([describeSelector(spec.selector)]),
          Rules: chips([...rules, ...(spec.startupTimeout ? [`not started in ${spec.startupTimeout}`] : [])]),
          Steps: spec.steps?.map(nameOf).join(' → '),
          Repairs: (
            <a href={hrefOf(['repairs'], { q: keyOf(policy) })}>
              {active.length === 0 ? 'none' : figure(active.length)} under way
            </a>
          ),
        }}
      />
      <ul class="causes">
        {troubles.map(({ type, message }) => (
          <li key={type}>{sentence(message)}</li>
        ))}
      </ul>
    </Card>
  );
}
