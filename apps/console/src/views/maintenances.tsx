import type { VNode } from 'preact';
import { pathOf } from '../data/api.ts';
import { useReading } from '../data/reading.ts';
import { describeSelection, hasEnded } from '../data/selections.ts';
import { useSession } from '../data/session.ts';
import { keyOf, type List, type Maintenance, type Silence, type WeightOverride } from '../data/shapes.ts';
import { hrefOf } from '../location.ts';
import { Action } from '../parts/action.tsx';
import { Some } from '../parts/lists.tsx';
import { End, MaintenanceEntry } from '../parts/maintenance.tsx';
import { ResetWeight } from '../parts/overrides.tsx';
import { Awaited, Card, Page, Placeholder } from '../parts/page.tsx';
import { Status } from '../parts/status.tsx';

/** All that people have put on for a time. */
export function Maintenances(): VNode {
  const reading = useReading<List<Maintenance>>('v1/maintenances');
  const silences = useReading<List<Silence>>('v1/silences').value?.items.filter((each) => !hasEnded(each));
  const weights = useReading<List<WeightOverride>>('v1/weightoverrides').value?.items.filter((each) => !hasEnded(each));
  const items = reading.value?.items.toSorted((a, b) => Number(hasEnded(a)) - Number(hasEnded(b)));
  return (
    <Page title="Maintenance" note="Start one from a workload or a service.">
      {!items ? (
        <Awaited reading={reading} />
      ) : items.length === 0 ? (
        <Placeholder title="Nothing is under maintenance">
          A maintenance keeps <a href={hrefOf(['workloads'])}>workloads</a> from traffic and repairs for a time.
        </Placeholder>
      ) : (
        <Entries
          title="Maintenances"
          items={items}
          draw={(each) => <MaintenanceEntry key={keyOf(each)} maintenance={each} />}
        />
      )}
      <Entries title="Silences" items={silences} draw={(each) => <SilenceEntry key={keyOf(each)} {...each} />} />
      <Entries title="Weights" items={weights} draw={(each) => <WeightEntry key={keyOf(each)} {...each} />} />
    </Page>
  );
}

const Entries = <T,>({
  title,
  items = [],
  draw,
}: Readonly<{ title: string; items: readonly T[] | undefined; draw: (item: T) => VNode }>): VNode | null =>
  items.length === 0 ? null : (
    <Card title={title}>
      <div class="entries" role="list">
        <Some items={items} first={50}>
          {draw}
        </Some>
      </div>
    </Card>
  );

function SilenceEntry({ metadata: { namespace, name }, spec }: Silence): VNode {
  const { api } = useSession();
  return (
    <div role="listitem">
      <div class="line">
        <Status look="held">silent</Status>
        <strong>{name}</strong>
        <span class="faint">
          {namespace} · {describeSelection(spec)} · <End until={spec.until} />
        </span>
        <div class="tools">
          <Action
            label="End silence"
            question={`End the silence ${name}?`}
            perform={() => api.write('DELETE', pathOf('silences', namespace, name))}
          >
            <p>An open incident that nothing else silences pages at once, unless it has paged before.</p>
          </Action>
        </div>
      </div>
      {spec.reason && <p>{spec.reason}</p>}
    </div>
  );
}

const WeightEntry = ({ metadata: { namespace, name }, spec }: WeightOverride): VNode => (
  <div role="listitem" class="line">
    <Status look="held">weight {spec.weight}</Status>
    <strong>
      <a href={hrefOf(['workloads', namespace, name])}>{name}</a>
    </strong>
    <span class="faint">
      {namespace} · <End until={spec.until} />
    </span>
    <div class="tools">
      <ResetWeight namespace={namespace} name={name} />
    </div>
  </div>
);
