import type { VNode } from 'preact';
import { pathOf } from '../data/api.ts';
import { useReading } from '../data/reading.ts';
import type { Repair } from '../data/shapes.ts';
import { hrefOf } from '../location.ts';
import { Awaited, Card, Facts, Page, When } from '../parts/page.tsx';
import { nameOf, Outcome, StepState } from '../parts/steps.tsx';
import { count, sentence } from '../words.ts';

export function RepairPage({ namespace, name }: { readonly namespace: string; readonly name: string }): VNode {
  const reading = useReading<Repair>(pathOf('remediations', namespace, name));
  const repair = reading.value;
  return (
    <Page title={`Repair ${name}`} note={namespace} aside={repair && <Outcome outcome={repair.status.outcome} />}>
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
              <When time={record?.started} />
            </div>
            {record?.message && <p>{sentence(record.message)}</p>}
            {isWaiting && (
              <p class="faint">
                It times out <When time={record.deadline} />.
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
          Policy: <a href={hrefOf(['policies'], { q: `${metadata.namespace}/${policy}` })}>{policy}</a>,
          Cause: spec.message,
          Status: status.message,
          Attempt: spec.attempt,
          Started: <When time={metadata.creationTimestamp} />,
          Ended: status.ended && <When time={status.ended} />,
        }}
      />
    </Card>
  );
}
