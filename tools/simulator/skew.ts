// Clocks differ by whole hours, and a run takes minutes. So the true time of any date that Muster writes can be told.
import { formatTime, HOUR } from '@muster/contracts/core';
import type { Fact } from '../chaos/history.ts';
import { START } from './os/builtins.ts';

export const SKEWS_MS = [-7 * HOUR, -HOUR, HOUR, 7 * HOUR];

const trueTime = (time: number): number => time - Math.round((time - START) / HOUR) * HOUR;

/** The fact with its dates as a right clock would have given them. */
export function withTrueTimes(fact: Fact): Fact {
  switch (fact.type) {
    case 'stored':
    case 'event':
      return { ...fact, event: { ...fact.event, time: formatTime(trueTime(Date.parse(fact.event.time))) } };
    case 'report':
      return { ...fact, sentAt: trueTime(fact.sentAt) };
    case 'repair':
      return { ...fact, started: trueTime(fact.started), ended: fact.ended && trueTime(fact.ended) };
    default:
      return fact;
  }
}
