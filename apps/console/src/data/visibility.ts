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
