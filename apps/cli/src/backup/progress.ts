import { SECOND } from '@muster/contracts/core';
import { count, tell } from '../output/print.ts';

/** Tells how far the work is, at most once a second. */
export function progress(verb: string): (records: number, total: number) => void {
  let toldAt = -Infinity;
  return (records, total) => {
    if (total === 0 || performance.now() < toldAt + SECOND) return;
    toldAt = performance.now();
    tell(`${verb}: ${records} of ${count(total, 'record')} (${Math.floor((100 * records) / total)}%)`);
  };
}

export const describeAmounts = (records: number, subscriptions: number): string =>
  `${count(records, 'record')} and ${count(subscriptions, 'durable subscription')}`;
