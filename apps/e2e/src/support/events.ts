import { onCleanup } from '@muster/testing';

export { range, revisionsIn } from '@muster/testing';

/** A signal that aborts when the test ends, if not before. */
export function stopper() {
  const controller = new AbortController();
  onCleanup(() => controller.abort());
  return controller;
}
