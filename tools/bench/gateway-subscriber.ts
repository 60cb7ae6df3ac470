import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import type { Scope } from '@muster/platform/runtime';
import { waitFor } from './benchmark.ts';
import type { Sightings } from './sightings.ts';

/** It reads no more of an event than it needs, as Consul's subscriber does of an answer. */
const EVENT = /id: (?:\w+-(\d+)-\w+|none)\ndata: \{.*?"workload":"w-(\d+)".*?"state":"(\w+)"/y;
const START = 'event: health\n';

/** Follows `GET /v1/events`. */
export class GatewaySubscriber {
  /** Of the last event that it has seen, in `MUSTER_HEALTH`. */
  sequence = 0;
  /** How often it has been told of a state that is neither of the two that the load causes. */
  others = 0;
  #isSynced = false;
  #unread = '';

  private constructor(private readonly sightings: Sightings) {}

  static async start(scope: Scope, gatewayUrl: string, sightings: Sightings): Promise<GatewaySubscriber> {
    const subscriber = new GatewaySubscriber(sightings);
    const [response] = (await once(get(`${gatewayUrl}/v1/events`), 'response')) as [IncomingMessage];
    scope.defer(() => response.destroy());
    response.on('data', (chunk: Buffer) => subscriber.#read(chunk.toString('latin1')));
    response.on('close', () => {
      if (!scope.isOver()) throw new Error('the gateway ended the stream of events');
    });
    response.on('error', () => undefined);
    await waitFor('the subscriber to be in step', () => subscriber.#isSynced);
    return subscriber;
  }

  #read(chunk: string): void {
    const text = this.#unread + chunk;
    let at = 0;
    for (let end = text.indexOf('\n\n'); end >= 0; at = end + 2, end = text.indexOf('\n\n', at)) {
      this.#isSynced ||= text.startsWith('event: synced', at);
      EVENT.lastIndex = at + START.length;
      const [, sequence, index, state] = (text.startsWith(START, at) && EVENT.exec(text)) || [];
      if (state === undefined) continue;
      this.sequence = Number(sequence ?? 0);
      if (state === 'healthy' || state === 'unready') this.sightings.see(Number(index), state === 'unready');
      else this.others++;
    }
    this.#unread = text.slice(at);
  }
}
