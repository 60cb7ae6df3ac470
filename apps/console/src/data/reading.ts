import { LONGEST_TIMER_MS, messageOf, SECOND } from '@muster/contracts/core';
import { sleep } from '@muster/sdk/client/stream';
import { useEffect, useRef, useState } from 'preact/hooks';
import { ApiError } from './api.ts';
import { now } from './clock.ts';
import { useSession } from './session.ts';
import { whileVisible } from './visibility.ts';

const POLL_MS = 2 * SECOND;
const SHORTEST_REST_MS = 250;

/** Neither is set while it loads. After a failure the last value stays, unless the thing is gone. */
export interface Reading<T> {
  readonly value?: T;
  readonly error?: ApiError;
  /** When the value was read. */
  readonly at?: number;
}

interface Options {
  /** It is read again soon after this changes. */
  readonly version?: string;
  /** Without polling, only a new version, a write or a failure has it read again. */
  readonly poll?: boolean;
}

/** Keeps an answer of the gateway fresh by short requests, which unlike streams leave the browser's connections free. */
export function useReading<T>(path: string, { version, poll = true }: Options = {}): Reading<T> {
  const { api } = useSession();
  const [reading, setReading] = useState<Reading<T> & { readonly path?: string }>({});
  const stale = useRef<AbortController | undefined>(undefined);

  useEffect(() => stale.current?.abort(), [version]);
  useEffect(() => {
    const markStale = (): void => stale.current?.abort();
    let value: T | undefined;
    let at: number | undefined;
    const stop = whileVisible(async (signal) => {
      const isOver = (): boolean => signal.aborted;
      while (!isOver()) {
        const woken = (stale.current = new AbortController()).signal;
        const began = performance.now();
        let error: ApiError | undefined;
        try {
          value = await api.get<T>(path, signal);
          at = now();
        } catch (cause) {
          error = cause instanceof ApiError ? cause : new ApiError(0, messageOf(cause));
          if (error.status === 404) value = undefined;
        }
        if (isOver()) return;
        setReading({ path, value, error, at });
        // A slow answer is asked for less often.
        const took = error ? 0 : performance.now() - began;
        const wait = poll || error ? Math.max(POLL_MS, 5 * took) : LONGEST_TIMER_MS;
        await Promise.all([sleep(SHORTEST_REST_MS, signal), sleep(wait, AbortSignal.any([signal, woken]))]);
      }
    });
    api.events.addEventListener('write', markStale);
    return () => {
      stop();
      api.events.removeEventListener('write', markStale);
    };
  }, [api, path, poll]);

  return reading.path === path ? reading : {};
}
