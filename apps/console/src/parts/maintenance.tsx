import type { HealthEvent } from '@muster/contracts';
import { formatTime } from '@muster/contracts/core';
import { findCondition } from '@muster/domain/model';
import type { VNode } from 'preact';
import { pathOf, withQuery } from '../data/api.ts';
import type { Row } from '../data/fleet.ts';
import { useReading } from '../data/reading.ts';
import { describeSelection, hasEnded, heldWithout, phaseOf, putSelection, selectedBy } from '../data/selections.ts';
import { useSession } from '../data/session.ts';
import { keyOf, type List, type Maintenance } from '../data/shapes.ts';
import { count, sentence } from '../words.ts';
import { Action, LengthField, ReasonField, untilIn, type Field } from './action.tsx';
import { Some } from './lists.tsx';
import { Card, When } from './page.tsx';
import { Status } from './status.tsx';

const LOOKS = { active: 'held', scheduled: 'busy', waiting: 'warn', ended: 'idle' } as const;

interface StartProps {
  readonly namespace: string;
  readonly kind: 'workload' | 'service';
  readonly name: string;
}

export function StartMaintenance({ namespace, kind, name }: StartProps): VNode {
  const { api } = useSession();

  function start(field: Field): Promise<void> {
    const at = field('from') === '' ? undefined : Date.parse(field('from'));
    const [wanted, selection] =
      kind === 'service' ? [`service-${name}`, { service: name }] : [name, { workloads: [name] }];
    const terms = {
      reason: field('reason'),
      from: at === undefined ? undefined : formatTime(at),
      until: untilIn(field, at),
    };
    if (hasEnded({ spec: terms })) throw new Error('it would have ended already; choose a later start');
    return putSelection(api, 'maintenances', namespace, wanted, { ...selection, ...terms });
  }

  return (
    <Action label="Start maintenance" question={`Take ${name} out of traffic?`} perform={start}>
      <p>
        {kind === 'service' ? <strong>Every instance of the service</strong> : 'The workload'} gets no traffic and no
        repair until the maintenance ends. Starting it again moves its end.
      </p>
      <ReasonField />
      <label>
        Starts, if not now
        <input name="from" type="datetime-local" />
      </label>
      <LengthField />
    </Action>
  );
}

function EndMaintenance({ maintenance }: { readonly maintenance: Maintenance }): VNode {
  const { api } = useSession();
  const { namespace, name } = maintenance.metadata;
  return (
    <Action
      label="End maintenance"
      question={`End the maintenance ${name}?`}
      perform={() => api.write('DELETE', pathOf('maintenances', namespace, name))}
    >
      {phaseOf(maintenance) === 'active' ? (
        <EndEffects maintenance={maintenance} />
      ) : (
        <p>It has not started, and then never will.</p>
      )}
    </Action>
  );
}

function EndEffects({ maintenance }: { readonly maintenance: Maintenance }): VNode {
  const { namespace } = maintenance.metadata;
  const all = useReading<List<Maintenance>>(pathOf('maintenances', namespace));
  const events = useReading<List<HealthEvent>>(withQuery('v1/health', { namespace, state: 'maintenance' }));
  const error = all.error ?? events.error;
  if (!all.value || !events.value) return <p>{error ? sentence(error.message) : 'Working out what this changes…'}</p>;
  const { held, by } = heldWithout(maintenance, all.value.items, events.value.items);
  const freed = selectedBy(maintenance, events.value.items).length - held;
  return (
    <>
      {(freed > 0 || held === 0) && (
        <p>
          This opens <strong>{count(freed, 'workload')}</strong> ({describeSelection(maintenance.spec)}) to repairs, and
          to traffic if well.
        </p>
      )}
      {held > 0 && (
        <p>
          <strong>{count(held, 'workload stays', 'workloads stay')} out of traffic</strong>, held by {by.join(' and ')}.
        </p>
      )}
    </>
  );
}

export const End = ({ until }: { readonly until?: string }): VNode =>
  until ? (
    <>
      {hasEnded({ spec: { until } }) ? 'ended' : 'ends'} <When time={until} />
    </>
  ) : (
    <>no end set</>
  );

export function MaintenanceEntry({ maintenance }: { readonly maintenance: Maintenance }): VNode {
  const { metadata, spec, status } = maintenance;
  const phase = phaseOf(maintenance);
  return (
    <div role="listitem" aria-label={metadata.name}>
      <div class="line">
        <Status look={LOOKS[phase]}>{phase}</Status>
        <strong>{metadata.name}</strong>
        <span class="faint">
          {metadata.namespace} · {describeSelection(spec)}
          {phase === 'active' && ` · ${count(status.workloads, 'workload')}`}
          {phase === 'scheduled' && (
            <>
              {' '}
              · starts <When time={spec.from} />
            </>
          )}
          {' · '}
          <End until={spec.until} />
        </span>
        <div class="tools">{phase !== 'ended' && <EndMaintenance maintenance={maintenance} />}</div>
      </div>
      {spec.reason && <p>{spec.reason}</p>}
      {phase === 'waiting' && (
        <p class="faint">{sentence(findCondition(status.conditions, 'Active')?.message ?? '')}</p>
      )}
    </div>
  );
}

/** Those that cover any of these workloads, or will. */
export function MaintenancesOver({
  namespace,
  rows,
}: {
  readonly namespace: string;
  readonly rows: readonly Row[];
}): VNode | null {
  const { items = [] } = useReading<List<Maintenance>>(pathOf('maintenances', namespace)).value ?? {};
  const covering = items.filter((each) => !hasEnded(each) && selectedBy(each, rows).length > 0);
  if (covering.length === 0) return null;
  return (
    <Card title="Maintenance">
      <div class="entries" role="list">
        <Some items={covering} first={5}>
          {(each) => <MaintenanceEntry key={keyOf(each)} maintenance={each} />}
        </Some>
      </div>
    </Card>
  );
}
