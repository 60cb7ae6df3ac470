import type { Selector } from '@muster/contracts';
import { MusterError, parseDuration } from '@muster/contracts/core';
import { formatSelector, normaliseName, parseSelector } from '@muster/domain/model';

export type Selection = Readonly<{ selector?: string; service?: string; agent?: string; name?: string }>;

export interface Planned {
  readonly name: string;
  readonly spec: Readonly<{ workloads?: readonly string[]; selector?: Selector; service?: string; agent?: string }>;
}

/** The same for any order of the terms. */
export const wordsOf = (selector: Selector): string =>
  formatSelector(selector)
    .split(/,(?![^(]*\))/)
    .sort()
    .join();

/**
 * The Maintenances for a command line. Without `--name` each workload gets its own, and a name follows from what is
 * selected, so that the same words extend it or end it.
 */
export function planMaintenances(workloads: readonly string[], selection: Selection): Planned[] {
  const { service, agent, name } = selection;
  const selector = selection.selector === undefined ? undefined : parseSelector(selection.selector);
  const spec = { selector, service, agent };
  const traits = [
    service && `service-${service}`,
    agent && `agent-${agent}`,
    selector && `labels-${wordsOf(selector)}`,
  ];
  const nameFor = (workload?: string): string =>
    name ?? normaliseName([workload, ...traits].filter((part) => part !== undefined).join('-'));

  if (workloads.length === 0) return (selector ?? service ?? agent) === undefined ? [] : [{ name: nameFor(), spec }];
  const distinct = [...new Set(workloads)];
  const groups = name === undefined ? distinct.map((workload) => [workload]) : [distinct];
  return groups.map((group) => ({ name: nameFor(group[0]), spec: { ...spec, workloads: group } }));
}

const CLOCK = String.raw`(?:[01]\d|2[0-3]):[0-5]\d`;
const TIME_OF_DAY = new RegExp(`^${CLOCK}$`);
const DATE_AND_TIME = new RegExp(String.raw`^(\d{4}-\d\d-\d\d)[T ]${CLOCK}(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?$`);

/** NaN if the text is no time. One without a zone is local, and one without a date is the next such. */
function parseTime(text: string, now: number): number {
  if (TIME_OF_DAY.test(text)) {
    const date = new Date(now);
    date.setHours(Number(text.slice(0, 2)), Number(text.slice(3)), 0, 0);
    return date.getTime() > now ? date.getTime() : date.setDate(date.getDate() + 1);
  }
  const [, day = ''] = DATE_AND_TIME.exec(text) ?? [];
  // Date takes 30 February for a day in March.
  const isRealDay = new Date(day).getUTCDate() === Number(day.slice(-2));
  return isRealDay ? Date.parse(text.replace(' ', 'T')) : NaN;
}

/** When a maintenance ends, given `--for` or `--until`. */
export function endOf({ for: length = '1h', until }: Readonly<{ for?: string; until?: string }>, now: number): number {
  const end = until === undefined ? now + parseDuration(length) : parseTime(until, now);
  if (end > now) return end;
  if (until === undefined) throw new MusterError('usage', '--for: give a duration above zero, such as 30m');
  const cause = Number.isNaN(end) ? 'is not a time; write one like 18:30 or 2030-01-05T10:00:00Z' : 'has passed';
  throw new MusterError('usage', `--until: ${JSON.stringify(until)} ${cause}`);
}
