import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { SECOND } from '@muster/contracts/core';
import type { Scope } from './scope.ts';

/** About what 20,000 workloads take under `serve all`. */
const LARGE_BYTES = 110 * 2 ** 20;

/** Left to itself, V8 lets garbage grow the heap to four times what is in use, and keeps that memory. */
const TIGHT = [
  // With less room than the young generation takes, it would begin a full collection every few seconds of a storm.
  '--heap-growing-percent=60',
  // Little survives, so waking other threads costs more than they do.
  '--no-parallel-scavenge',
  // After a burst V8 would take short-lived objects for lasting ones, and from then on make them in the old generation.
  '--no-allocation-site-pretenuring',
];

/** The compiler's threads keep the memory that the largest function took. */
const inlining = (bytes: number): string => `--max-inlined-bytecode-size-cumulative=${bytes}`;
const V8_INLINING_BYTES = 920;

/** It also keeps the young generation from growing by 45 MB, which makes a process with much work in flight slower. */
const SMALLEST = [...TIGHT, '--semi-space-growth-factor=1'];

const FLAGS = {
  tight: [...TIGHT, '--semi-space-growth-factor=2', inlining(V8_INLINING_BYTES)],
  smallest: SMALLEST,
  /** For several services in one process. It must give way to `tight` as the fleet grows. */
  shared: [...SMALLEST, '--heap-growing-percent=20', inlining(300)],
};

export type HeapSize = keyof typeof FLAGS;

export function limitHeap(size: HeapSize): void {
  for (const flag of FLAGS[size]) setFlagsFromString(flag);
}

/** In a large heap each collection takes long, and to make many would hold up the leaders' leases. */
export function relaxHeapOnceLarge(parent: Scope): void {
  const scope = parent.child();
  scope.every(SECOND, () => {
    if (getHeapStatistics().used_heap_size < LARGE_BYTES) return;
    limitHeap('tight');
    void scope.end();
  });
}
