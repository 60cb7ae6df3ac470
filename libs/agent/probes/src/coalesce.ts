/** Runs a task one at a time. Calls that come during a run share the next one. The task must not reject. */
export function coalesce<T>(task: () => Promise<T>): () => Promise<T> {
  let latest: Promise<unknown> = Promise.resolve();
  let waiting: Promise<T> | undefined;
  return () =>
    (latest = waiting ??=
      latest.then(() => {
        waiting = undefined;
        return task();
      }));
}
