import type { IncomingMessage } from 'node:http';

/** A request's body, which breaks off with `refusal` as soon as it is too large. The rest is then read and dropped. */
export async function* bounded(request: IncomingMessage, largestBytes: number, refusal: Error): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > largestBytes) break;
    yield chunk;
  }
  request.resume();
  if (bytes > largestBytes) throw refusal;
}
