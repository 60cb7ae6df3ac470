import type { Selector } from '@muster/contracts';
import { MusterError, tryParseLongDuration } from '@muster/contracts/core';
import { formatSelector, normaliseName, parseSelector } from '@muster/domain/model';
import { parseFuture } from './times.ts';

export type Selection = Readonly<{
  selector?: string;
  service?: string;
  agent?: string;
  locality?: string;
  name?: string;
}>;

export interface Planned {
  readonly name: string;
  readonly spec: Readonly<{
    workloads?: readonly string[];
    selector?: Selector;
    service?: string;
    agent?: string;
    locality?: string;
  }>;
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
  const { service, agent, locality, name } = selection;
  const selector = selection.selector === undefined ? undefined : parseSelector(selection.selector);
  const spec = { selector, service, agent, locality };
  const traits = [
    service && `service-${service}`,
    agent && `agent-${agent}`,
    locality && `locality-${locality.replaceAll('/', '.')}`,
    selector && `labels-${wordsOf(selector)}`,
  ];
  const nameFor = (workload?: string): string =>
    name ?? normaliseName([workload, ...traits].filter((part) => part !== undefined).join('-'));

  if (workloads.length === 0)
    return (selector ?? service ?? agent ?? locality) === undefined ? [] : [{ name: nameFor(), spec }];
  const distinct = [...new Set(workloads)];
  const groups = name === undefined ? distinct.map((workload) => [workload]) : [distinct];
  return groups.map((group) => ({ name: nameFor(group[0]), spec: { ...spec, workloads: group } }));
}

/** When it ends, given `--for` or `--until`. */
export function endOf(
  { for: length = '1h', until }: Readonly<{ for?: string; until?: string }>,
  now: number,
  start = now,
): number {
  if (until !== undefined) return parseFuture('--until', until, now, start);
  const ms = tryParseLongDuration(length);
  if (!ms) throw new MusterError('usage', '--for: give a duration above zero, such as 30m');
  return start + ms;
}
