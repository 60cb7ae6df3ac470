import type { HealthEvent } from '@muster/contracts';
import { findCondition, formatSelector } from '@muster/domain/model';
import type { Explanation } from '@muster/sdk/client/types';
import type { VNode } from 'preact';
import { pathOf, withQuery } from '../data/api.ts';
import { useReading } from '../data/reading.ts';
import type { List, Policy } from '../data/shapes.ts';
import { hrefOf } from '../location.ts';
import { Some } from '../parts/lists.tsx';
import { Awaited, Card, chips, Facts, Page } from '../parts/page.tsx';
import { Bar, Legend, State, type Share } from '../parts/status.tsx';
import { count, describeSelector, figure, sentence, wholeSelector, withLocalTimes } from '../words.ts';
import { PolicyState, stepsOf } from './policies.tsx';
import { Causes } from './workload-explained.tsx';
import { linkToWorkload } from './workloads.tsx';

type Props = Readonly<{ policy: Policy }>;

const selectorOf = ({ spec }: Policy): string => formatSelector(wholeSelector(spec.selector));

export function PolicyPage({ namespace, name }: Readonly<{ namespace: string; name: string }>): VNode {
  const reading = useReading<Policy>(pathOf('remediationpolicies', namespace, name));
  const policy = reading.value;
  return (
    <Page title={`Policy ${name}`} note={namespace} aside={policy && <PolicyState policy={policy} />}>
      {policy ? (
        <div class="columns">
          <div>
            <Targets policy={policy} />
          </div>
          <div>
            <Details policy={policy} />
          </div>
        </div>
      ) : (
        <Awaited reading={reading} />
      )}
    </Page>
  );
}

function Targets({ policy }: Props): VNode {
  const { namespace, name } = policy.metadata;
  const { expected, currentHealthy, pending, unhealthy } = policy.status;
  const selector = selectorOf(policy);
  const path = withQuery('v1/health', { namespace, labelSelector: selector, state: 'starting,unready,dead,unknown' });
  const { items = [] } = useReading<List<HealthEvent>>(path).value ?? {};
  const shares: Share[] = [
    { look: 'good', name: 'healthy', size: currentHealthy },
    { look: 'warn', name: 'not yet timed out', size: pending },
    { look: 'bad', name: 'unhealthy', size: unhealthy },
    { look: 'unsure', name: 'unsettled', size: expected - currentHealthy - pending - unhealthy },
  ];
  return (
    <Card title="Targets" tools={<a href={hrefOf(['workloads'], { namespace, selector })}>All that it selects</a>}>
      <Bar shares={shares} />
      <Legend shares={shares} />
      <div class="entries" role="list">
        <Some items={items} first={5}>
          {(event) => <Target key={event.workload} event={event} policy={name} />}
        </Some>
      </div>
    </Card>
  );
}

function Target({ event, policy }: { readonly event: HealthEvent; readonly policy: string }): VNode {
  const { repair } =
    useReading<Explanation>(`${pathOf('workloads', event.namespace, event.workload)}/explain`).value ?? {};
  const own = repair?.policies.find(({ name }) => name === policy);
  return (
    <div role="listitem">
      <div class="line">
        <State state={event.state} />
        <strong>
          <a href={linkToWorkload(event)}>{event.workload}</a>
        </strong>
        <span class="faint">{repair && `The policy ${own ? withLocalTimes(own.summary) : 'leaves it out'}.`}</span>
      </div>
      <Causes causes={[...(repair?.causes ?? []), ...(own?.causes ?? [])]} />
    </div>
  );
}

function Details({ policy }: Props): VNode {
  const { metadata, spec, status } = policy;
  const allowed = findCondition(status.conditions, 'RemediationAllowed');
  const troubles = status.conditions.filter((each) => each !== allowed && each.status === 'True');
  const active = status.cases.filter(({ ended }) => ended === '');
  const rules = (spec.unhealthyConditions ?? []).map(
    ({ type = '', status = '', timeout = '0s' }) => `${type}=${status} for ${timeout}`,
  );
  return (
    <Card title="Details">
      <Facts
        facts={{
          Budget: allowed && sentence(allowed.message),
          Room: allowed?.status === 'True' && `${count(status.remediationsAllowed, 'more target')} may fail`,
          Selects: chips([describeSelector(spec.selector)]),
          Exempts: chips(spec.exempt?.map(describeSelector) ?? []),
          Rules: chips([...rules, ...(spec.startupTimeout ? [`not started in ${spec.startupTimeout}`] : [])]),
          Steps: stepsOf(policy),
          Cooldown: spec.cooldown,
          Repairs: (
            <a href={hrefOf(['repairs'], { q: `namespace=${metadata.namespace} policy=${metadata.name}` })}>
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
