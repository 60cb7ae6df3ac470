import type { HealthEvent } from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import { ageField, field, TextTable } from '../output/table.ts';
import { valueAt } from '../output/values.ts';

const COLUMNS = [
  field('REVISION', 'revision'),
  field('TIME', 'time'),
  ageField('AGO', 'time'),
  field('STATE', 'state', { coloured: true }),
  field('ROUTABLE', 'routable', { wide: true }),
  field('AGENT', 'agent', { wide: true }),
  field('UID', 'uid', { wide: true }),
  field('REASON', 'reason', { prose: true }),
];

/** Fields that differ with every event, or that the table shows anyway. */
const EVIDENT = new Set(['revision', 'time', 'previousState', 'reason']);

/** An event that leaves the state and the reason as they were says what it did change. */
function reasonOf(event: HealthEvent, before: HealthEvent | undefined): string {
  if (before?.uid !== event.uid || before.state !== event.state || before.reason !== event.reason) return event.reason;
  const changed = Object.keys(event).filter(
    (key) => !EVIDENT.has(key) && !isSame(valueAt(event, key), valueAt(before, key)),
  );
  return changed.length === 0 ? event.reason : `${event.reason} (changed: ${changed.join(', ')})`;
}

/** One workload's events, oldest first. */
export function historyTable(events: readonly HealthEvent[], { wide = false } = {}): string[] {
  const rows = events.map((event, index) => ({ ...event, reason: reasonOf(event, events[index - 1]) }));
  return new TextTable(COLUMNS, { wide }).render(rows);
}
