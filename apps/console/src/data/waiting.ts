/** Resolves when the time is up or the signal aborts. */
export function sleep(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) return resolve();
    const timer = setTimeout(wake, ms);
    signal.addEventListener('abort', wake);
    function wake(): void {
      clearTimeout(timer);
      signal.removeEventListener('abort', wake);
      resolve();
    }
  });
}

/**
 * Starts `work` whenever the page comes into sight, and aborts it when the page leaves. A browser has six connections
 * to a host for all its tabs, so those in the background must hold none. Returns a function that ends it for good.
 */
export function whileVisible(work: (signal: AbortSignal) => Promise<void>): () => void {
  let current: AbortController | undefined;
  function review(): void {
    current?.abort();
    if (document.hidden) return;
    current = new AbortController();
    void work(current.signal);
  }
  document.addEventListener('visibilitychange', review);
  review();
  return () => {
    document.removeEventListener('visibilitychange', review);
    current?.abort();
  };
}
