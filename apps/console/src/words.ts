import type { Draft, Selector } from '@muster/contracts';
import { DAY, HOUR, MINUTE, SECOND } from '@muster/contracts/core';
import { formatSelector } from '@muster/domain/model';

const NUMBERS = new Intl.NumberFormat('en');

export const figure = (number: number): string => NUMBERS.format(number);

export const count = (number: number, one: string, many = `${one}s`): string =>
  `${figure(number)} ${number === 1 ? one : many}`;

export const capitalise = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** The gateway's messages are clauses. */
export const sentence = (clause: string): string => capitalise(clause) + (/[.!?]$/.test(clause) ? '' : '.');

export function roughly(ms: number): string {
  if (ms < MINUTE) return `${Math.floor(Math.max(0, ms) / SECOND)}s`;
  if (ms < 2 * HOUR) return `${Math.floor(ms / MINUTE)}m`;
  return ms < 2 * DAY ? `${Math.floor(ms / HOUR)}h` : `${Math.floor(ms / DAY)}d`;
}

export function describeSelector({ matchLabels = {}, matchExpressions = [] }: Draft<Selector> = {}): string {
  const whole = matchExpressions.map(({ key = '', operator = '', values = [] }) => ({ key, operator, values }));
  return formatSelector({ matchLabels, matchExpressions: whole }) || 'the whole namespace';
}
