import type { VNode } from 'preact';
import { pathOf } from '../data/api.ts';
import { useReading } from '../data/reading.ts';
import type { Repair } from '../data/shapes.ts';
import { hrefOf } from '../location.ts';
import { RetryRepairs } from '../parts/overrides.tsx';
import { Awaited, Card, Facts, isAhead, Moment, Page, When } from '../parts/page.tsx';
import { nameOf, Outcome, StepState } from '../parts/steps.tsx';
import { count, sentence, withLocalTimes } from '../words.ts';

export function RepairPage({ namespace, name }: { readonly namespace: string; readonly name: string }): VNode {
  const reading = useReading<Repair>(pathOf('remediations', namespace, name));
  const repair = reading.value;
  return (
    <Page
      title={`Repair ${name}`}
      note={namespace}
      aside={repair && <Outcome repair={repair} />}
      tools={
        repair?.status.outcome === 'failed' && <RetryRepairs namespace={namespace} name={repair.spec.workload ?? ''} />
      }
    >
      {repair ? (
        <div class="columns">
          <div>
            <Steps repair={repair} />
          </div>
          <div>
            <Details repair={repair} />
          </div>
        </div>
      ) : (
        <Awaited reading={reading} />
      )}
    </Page>
  );
}

const Steps = ({ repair }: { readonly repair: Repair }): VNode => (
  <Card title="Steps">
    <ol class="entries">
      {repair.spec.steps?.map((step, place) => {
        const record = repair.status.steps[place];
        const isWaiting = repair.status.outcome === '' && record?.ended === '' && record.deadline !== '';
        return (
          <li key={place}>
            <div class="line">
              <StepState repair={repair} place={place} />
              <strong>
                {place + 1}. {nameOf(step)}
              </strong>
              <span class="faint">
                {record?.agent && `on ${record.agent} `}
                {record && record.tries > 1 && `after ${count(record.tries, 'try', 'tries')} `}
              </span>
              <Moment time={record?.started} />
            </div>
            {record?.message && <p>{sentence(record.message)}</p>}
            {isWaiting && (
              <p class="faint">
                {isAhead(record.deadline) ? (
                  <>
                    It times out <When time={record.deadline} />.
                  </>
                ) : (
                  <>
                    Its time was up at <Moment time={record.deadline} />, and nothing has followed yet.
                  </>
                )}
              </p>
            )}
            {record?.output && <pre>{record.output}</pre>}
          </li>
        );
      })}
    </ol>
  </Card>
);

function Details({ repair: { metadata, spec, status } }: { readonly repair: Repair }): VNode {
  const { workload = '', policy = '' } = spec;
  return (
    <Card title="Details">
      <Facts
        facts={{
          Workload: <a href={hrefOf(['workloads', metadata.namespace, workload])}>{workload}</a>,
          Policy: <a href={hrefOf(['policies', metadata.namespace, policy])}>{policy}</a>,
          Cause: withLocalTimes(spec.message ?? ''),
          Status: withLocalTimes(status.message),
          Attempt: spec.attempt,
          Started: <Moment time={metadata.creationTimestamp} />,
          Ended: status.ended && <Moment time={status.ended} />,
        }}
      />
    </Card>
  );
}
