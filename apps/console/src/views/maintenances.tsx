import type { VNode } from 'preact';
import { useReading } from '../data/reading.ts';
import { keyOf, type List, type Maintenance } from '../data/shapes.ts';
import { hrefOf } from '../location.ts';
import { EndMaintenance, isRunning, selectionOf } from '../parts/maintenance.tsx';
import { Awaited, Page, Placeholder, When } from '../parts/page.tsx';
import { Status } from '../parts/status.tsx';
import { figure } from '../words.ts';

const TITLES = ['Maintenance', 'Status', 'Namespace', 'Selects', 'Workloads', 'Reason', 'Ends'];

export function Maintenances(): VNode {
  const reading = useReading<List<Maintenance>>('v1/maintenances');
  const items = reading.value?.items.toSorted((a, b) => Number(isRunning(b)) - Number(isRunning(a)));
  return (
    <Page title="Maintenance" note="Start one from a workload or a service.">
      {!items ? (
        <Awaited reading={reading} />
      ) : items.length === 0 ? (
        <Placeholder title="Nothing is under maintenance">
          A maintenance keeps <a href={hrefOf(['workloads'])}>workloads</a> from traffic and repairs for a time.
        </Placeholder>
      ) : (
        <div class="sheet">
          <table>
            <thead>
              <tr>
                {TITLES.map((title) => (
                  <th key={title}>{title}</th>
                ))}
                <th aria-label="Actions" />
              </tr>
            </thead>
            <tbody>
              {items.map((maintenance) => (
                <Entry key={keyOf(maintenance)} maintenance={maintenance} />
              ))}
            </tbody>
          </table>
        </div>
      )}
    </Page>
  );
}

function Entry({ maintenance }: { readonly maintenance: Maintenance }): VNode {
  const { metadata, spec, status } = maintenance;
  const isOn = isRunning(maintenance);
  return (
    <tr>
      <th scope="row">{metadata.name}</th>
      <td>{isOn ? <Status look="held">active</Status> : <Status look="idle">ended</Status>}</td>
      <td class="faint">{metadata.namespace}</td>
      <td>{selectionOf(maintenance)}</td>
      <td>{isOn && figure(status.workloads)}</td>
      <td>{spec.reason}</td>
      <td class="faint">{spec.until === undefined ? 'no end set' : <When time={spec.until} />}</td>
      <td>{isOn && <EndMaintenance maintenance={maintenance} />}</td>
    </tr>
  );
}
