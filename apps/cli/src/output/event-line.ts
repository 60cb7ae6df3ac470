import type { HealthEvent, ServiceHealth } from '@muster/contracts';
import { isMap } from '@muster/contracts/core';
import { STATES } from '@muster/domain/model';
import { clean } from '@muster/platform/command';
import { colourOf, paint } from './colour.ts';
import { brief, valueAt } from './values.ts';

const nameOf = ({ namespace, workload }: HealthEvent): string => clean(`${namespace}/${workload}`);

/** The time of day here, to the millisecond. */
function clock(time: string): string {
  const date = new Date(time);
  return `${date.toTimeString().slice(0, 8)}.${String(date.getMilliseconds()).padStart(3, '0')}`;
}

/**
 * Returns a function that gives an event's line: time, workload, state, the state before, the reason, and the mesh if
 * that has changed. The column of names starts wide enough for `expected`, and grows with the names that follow.
 */
export function eventLines(expected: readonly HealthEvent[] = []): (event: HealthEvent) => string {
  let width = expected.reduce((widest, event) => Math.max(widest, nameOf(event).length), 24);
  const meshes = new Map<string, string>();
  function moveOf({ uid, state, mesh }: HealthEvent): string {
    const before = meshes.get(uid) ?? mesh;
    if (state === 'removed') meshes.delete(uid);
    else meshes.set(uid, mesh);
    if (before === mesh) return '';
    return mesh === '' ? `(left the mesh ${before})` : `(now in the mesh ${mesh})`;
  }

  return (event) => {
    const { state, previousState } = event;
    const name = nameOf(event);
    width = Math.max(width, name.length);
    const before = previousState === '' || previousState === state ? '' : `was ${clean(previousState)}`;
    const why = `${event.reason} ${moveOf(event)}`.trim();
    const rest = `${paint('dim', before)}${' '.repeat(Math.max(0, 15 - before.length))}  ${clean(why)}`;
    const painted = paint(colourOf(state), clean(state)) + ' '.repeat(Math.max(0, 11 - state.length));
    return `${paint('dim', clock(event.time))}  ${name.padEnd(width)}  ${painted}  ${rest}`.trimEnd();
  };
}

/** A service's totals, the best state first. */
export function statesOf(service: object): string {
  const states = valueAt(service, 'states');
  const rank = (state: string): number => STATES.findIndex((known) => known === state);
  const counts = Object.entries(isMap(states) ? states : {})
    .filter(([, amount]) => amount !== 0)
    .sort(([a], [b]) => rank(b) - rank(a))
    .map(([state, amount]) => `${brief(amount)} ${state}`)
    .join(', ');
  return valueAt(service, 'failingOpen') === true ? `${counts}; failing open` : counts;
}

export function totalsLine(totals: ServiceHealth): string {
  const { time, namespace, service, serving, total } = totals;
  const cells = [`${namespace}/${service}`.padEnd(24), `${serving}/${total} get traffic`.padEnd(19), statesOf(totals)];
  return `${paint('dim', clock(time))}  ${clean(cells.join('  '))}`.trimEnd();
}
