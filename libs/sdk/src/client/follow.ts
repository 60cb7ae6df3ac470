import { MusterError, SECOND } from '@muster/contracts/core';
import { connectionFailure, notAGateway } from './failures.ts';
import { ResumableStream, type StreamEvent } from './resumable-stream.ts';
import type { Request, Transport } from './transport.ts';

/** What a watch gives. */
export type Signal<Item> =
  | StreamEvent<Item>
  /** The watch tries again by itself, for ever. */
  | { readonly type: 'disconnected'; readonly error: MusterError }
  | { readonly type: 'reconnected' };

export interface WatchOptions {
  /** Ends the watch, without an error. */
  readonly signal?: AbortSignal;
}

function whyClosed(url: string, error: unknown): MusterError {
  if (error === undefined) return new MusterError('unavailable', `the gateway at ${url} closed the connection`);
  if (error instanceof SyntaxError) return notAGateway(url, 'with an event that is not JSON', 'invalid');
  return connectionFailure(url, error);
}

/** Follows a stream of events across connections. Only the first must succeed, so that a wrong URL shows at once. */
export async function* follow<Item>(
  transport: Transport,
  request: Request,
  { signal }: WatchOptions,
): AsyncGenerator<Signal<Item>> {
  let state: 'new' | 'opened' | 'closed' = 'new';
  const open = (cursor: string): Promise<AsyncIterable<string>> => {
    const headers = cursor === '' ? undefined : { 'last-event-id': cursor };
    // Whoever starts over is promised a snapshot.
    const query = state === 'new' ? request.query : { ...request.query, since: undefined };
    return transport.stream({ ...request, query, headers, signal });
  };
  for await (const next of new ResumableStream<Item>(100, 2 * SECOND).read(open, signal)) {
    if (next.type === 'opened') {
      if (state !== 'new') yield { type: 'reconnected' };
      if (state !== 'new' && !next.isResumed) yield { type: 'reset' };
      state = 'opened';
    } else if (next.type === 'closed') {
      const error = whyClosed(transport.url, next.error);
      if (state === 'new' || error.code !== 'unavailable') throw error;
      if (state === 'opened') yield { type: 'disconnected', error };
      state = 'closed';
    } else yield next;
  }
}
