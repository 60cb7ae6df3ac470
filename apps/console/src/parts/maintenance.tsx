import { formatTime, MANIFEST_MANAGER, parseDuration } from '@muster/contracts/core';
import type { VNode } from 'preact';
import { pathOf } from '../data/api.ts';
import { mayWrite, useSession } from '../data/session.ts';
import type { List, Maintenance } from '../data/shapes.ts';
import { count, describeSelector } from '../words.ts';
import { Action, ReasonField, type Field } from './action.tsx';

const LENGTHS = { '15m': '15 minutes', '1h': '1 hour', '4h': '4 hours', '24h': '1 day', never: 'Until it is ended' };

export const isRunning = ({ spec }: Maintenance): boolean =>
  spec.until === undefined || Date.parse(spec.until) > Date.now();

export const selectionOf = ({ spec: { workloads, service, agent, selector } }: Maintenance): string =>
  [
    workloads?.join(', '),
    service && `service ${service}`,
    agent && `agent ${agent}`,
    selector && describeSelector(selector),
  ]
    .filter(Boolean)
    .join('; ');

/** The command line's name for it, unless that is taken: replacing a maintenance would end it, unasked. */
function freeName(wanted: string, existing: readonly Maintenance[]): string {
  const taken = new Set(
    existing
      .filter((each) => isRunning(each) || each.status.managedBy !== MANIFEST_MANAGER)
      .map(({ metadata }) => metadata.name),
  );
  let name = wanted;
  for (let number = 2; taken.has(name) || name.length > 253; number++) {
    name = `${wanted.slice(0, 240).replace(/[-.]+$/, '')}-${number}`;
  }
  return name;
}

interface StartProps {
  readonly namespace: string;
  readonly kind: 'workload' | 'service';
  readonly name: string;
}

export function StartMaintenance({ namespace, kind, name }: StartProps): VNode | null {
  const { api, caller } = useSession();
  if (!mayWrite(caller)) return null;

  async function start(field: Field): Promise<void> {
    const { items } = await api.get<List<Maintenance>>(pathOf('maintenances', namespace), new AbortController().signal);
    const until = field('length') === 'never' ? undefined : formatTime(Date.now() + parseDuration(field('length')));
    const [wanted, selection] =
      kind === 'service' ? [`service-${name}`, { service: name }] : [name, { workloads: [name] }];
    const spec = { ...selection, reason: field('reason'), until };
    await api.write('PUT', pathOf('maintenances', namespace, freeName(wanted, items)), { spec });
  }

  return (
    <Action label="Start maintenance" question={`Take ${name} out of traffic?`} perform={start}>
      <p>
        {kind === 'service' ? <strong>Every instance of the service</strong> : 'The workload'} gets no traffic and no
        repair until the maintenance ends.
      </p>
      <ReasonField />
      <label>
        Lasts
        <select name="length">
          {Object.entries(LENGTHS).map(([length, words]) => (
            <option key={length} value={length} selected={length === '1h'}>
              {words}
            </option>
          ))}
        </select>
      </label>
    </Action>
  );
}

export function EndMaintenance({ maintenance }: { readonly maintenance: Maintenance }): VNode | null {
  const { api, caller } = useSession();
  if (!mayWrite(caller)) return null;
  const { namespace, name } = maintenance.metadata;
  return (
    <Action
      label="End maintenance"
      question={`End the maintenance ${name}?`}
      perform={() => api.write('DELETE', pathOf('maintenances', namespace, name))}
    >
      <p>
        This opens <strong>{count(maintenance.status.workloads, 'workload')}</strong> ({selectionOf(maintenance)}) to
        traffic and repairs again.
      </p>
    </Action>
  );
}
