import type { Draft, Selector } from '@muster/contracts';
import { DAY, HOUR, MINUTE, SECOND } from '@muster/contracts/core';
import { formatSelector } from '@muster/domain/model';

const NUMBERS = new Intl.NumberFormat('en');

export const figure = (number: number): string => NUMBERS.format(number);

export const count = (number: number, one: string, many = `${one}s`): string =>
  `${figure(number)} ${number === 1 ? one : many}`;

export const capitalise = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export function roughly(ms: number): string {
  if (ms < MINUTE) return `${Math.floor(Math.max(0, ms) / SECOND)}s`;
  if (ms < 2 * HOUR) return `${Math.floor(ms / MINUTE)}m`;
  return ms < 2 * DAY ? `${Math.floor(ms / HOUR)}h` : `${Math.floor(ms / DAY)}d`;
}

export const wholeSelector = ({ matchLabels = {}, matchExpressions = [] }: Draft<Selector> = {}): Selector => ({
  matchLabels,
  matchExpressions: matchExpressions.map(({ key = '', operator = '', values = [] }) => ({ key, operator, values })),
});

export const describeSelector = (selector?: Draft<Selector>): string =>
  formatSelector(wholeSelector(selector)) || 'the whole namespace';

// eslint-disable-next-line no-control-regex -- A terminal's colour codes start with the escape character.
export const withoutColours = (text: string): string => text.replace(/\u001b\[[\d;?]*[A-Za-z]/g, '');

const TIME = {
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  second: '2-digit',
  hourCycle: 'h23',
} as const;
const SECONDS = new Intl.DateTimeFormat(undefined, TIME);
const MILLISECONDS = new Intl.DateTimeFormat(undefined, { ...TIME, fractionalSecondDigits: 3 });

/** In the browser's zone, and fine enough to put events in order. */
export const moment = (time: string): string => MILLISECONDS.format(Date.parse(time));

/** The gateway's messages give times in RFC 3339. */
export const withLocalTimes = (text: string): string =>
  text.replace(/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z/g, (time) =>
    Number.isNaN(Date.parse(time)) ? time : SECONDS.format(Date.parse(time)),
  );

/** The gateway's messages are clauses. One that starts with a name keeps its spelling. */
export function sentence(clause: string): string {
  const text = withLocalTimes(clause);
  return (/^\S*[-/\d]/.test(text) ? text : capitalise(text)) + (/[.!?]$/.test(text) ? '' : '.');
}
