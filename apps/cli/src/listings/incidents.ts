import { IncidentStatus } from '@muster/contracts';
import type { ApiObject } from '@muster/sdk/client';
import { indent, outline } from '../output/outline.ts';
import { field, TextTable, type Column } from '../output/table.ts';
import { listAt, span, textAt, valueAt } from '../output/values.ts';

function lasted(incident: object, now: number): string {
  const [started, recovered, resolved] = ['started', 'recovered', 'resolved'].map((name) =>
    Date.parse(textAt(incident, `status.${name}`)),
  );
  return span(([recovered, resolved].find(Boolean) ?? now) - (started ?? now));
}

function stateOf(incident: object): string {
  const state = textAt(incident, 'status.state');
  return state === 'open' && textAt(incident, 'status.silencedBy') !== '' ? 'silenced' : state;
}

export const INCIDENT_COLUMNS: readonly Column[] = [
  { title: 'STATE', cell: stateOf, coloured: true },
  field('SEVERITY', 'status.severity'),
  { title: 'AFFECTED', cell: (incident) => String(listAt(incident, 'status.affected').length) },
  { title: 'LASTED', cell: lasted },
  field('PAGED', 'status.paged', { wide: true }),
  field('CAUSE', 'status.summary', { prose: true }),
];

/** What is wrong with a ServicePolicy. */
export const faultsOf = (policy: object): string =>
  listAt(policy, 'status.conditions')
    .filter((condition) => valueAt(condition, 'status') === 'True')
    .map((condition) => textAt(condition, 'message'))
    .join('; ');

export function incidentLines(incident: ApiObject, now: number): string[] {
  const { severity, summary, affected, silencedBy, paged, mergedInto, timeline } = IncidentStatus.create(
    incident.status,
  );
  const services = affected.map(({ namespace, service }) => `${namespace}/${service}`);
  const facts = {
    state: stateOf(incident),
    severity,
    cause: summary,
    affected: services,
    lasted: lasted(incident, now),
  };
  return [
    ...outline({ ...facts, paged: paged || 'no', silencedBy, mergedInto }, now),
    'timeline:',
    ...indent(
      new TextTable([field('TIME', 'time'), field('EVENT', 'message', { prose: true })], { wide: true }).render(
        timeline,
      ),
    ),
  ];
}
