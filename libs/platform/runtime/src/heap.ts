import { setFlagsFromString } from 'node:v8';

/** Left to itself, V8 lets garbage grow the heap to four times what is in use, and keeps that memory. */
const TIGHT = [
  // With less room than the young generation takes, it would begin a full collection every few seconds of a storm.
  '--heap-growing-percent=60',
  // Little survives, so waking other threads costs more than they do.
  '--no-parallel-scavenge',
  // After a burst V8 would take short-lived objects for lasting ones, and from then on make them in the old generation.
  '--no-allocation-site-pretenuring',
];

/** It also keeps the young generation from growing by 45 MB, which makes a process with much work in flight slower. */
const SMALLEST = [...TIGHT, '--semi-space-growth-factor=1'];

const FLAGS = {
  tight: TIGHT,
  smallest: SMALLEST,
  /** For several services in one process. Between them they hold so much that a smaller share of it is room enough. */
  shared: [...SMALLEST, '--heap-growing-percent=30'],
};

export type HeapSize = keyof typeof FLAGS;

export function limitHeap(size: HeapSize): void {
  for (const flag of FLAGS[size]) setFlagsFromString(flag);
}
