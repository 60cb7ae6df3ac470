import { LONGEST_OUTPUT_BYTES } from '../outcome.ts';

/** By lower-case name. */
export type Headers = ReadonlyMap<string, readonly string[]>;

export type Request = Readonly<{ url: URL; method: string; body: string | Buffer; headers: Headers }>;

export interface Answer {
  readonly code: number;
  /** Empty if there is none. */
  readonly location: string;
  readonly body: AsyncIterable<Buffer>;
}

/** As much as Go takes. */
export const LONGEST_HEAD_BYTES = 10 * 2 ** 20;

/** A body in tiny pieces would take far more memory than its length. */
const MOST_CHUNKS = LONGEST_OUTPUT_BYTES;

/** The start of a body. One that breaks off or is malformed ends there. `onExcerpt` is shown its first bytes as they come. */
export async function readBody(
  { body }: Answer,
  most = LONGEST_OUTPUT_BYTES,
  onExcerpt?: (soFar: Buffer) => void,
): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  try {
    for await (const chunk of body) {
      chunks.push(chunk);
      if (length < LONGEST_OUTPUT_BYTES) onExcerpt?.(Buffer.concat(chunks));
      if ((length += chunk.length) >= most || chunks.length >= MOST_CHUNKS) break;
    }
  } catch {
    // The status has come, and what was read stands.
  }
  return Buffer.concat(chunks);
}

/** Headers travel as bytes, which Node holds one to a character. Go reads and writes them as UTF-8. */
const toWire = (text: string): string => Buffer.from(text).toString('latin1');
export const fromWire = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();

/** The request's own headers, and those that follow from its URL and body. */
export function headersToSend({ url, method, body, headers }: Request): Map<string, string[]> {
  const all = new Map([...headers].map(([name, values]) => [name, values.map(toWire)]));
  all.set('host', [all.get('host')?.[0] || url.host]);
  if ((url.username || url.password) && !all.has('authorization')) {
    all.set('authorization', [`Basic ${btoa(toWire(decodeURIComponent(`${url.username}:${url.password}`)))}`]);
  }
  all.delete('transfer-encoding');
  all.delete('content-length');
  if (body.length > 0 || ['POST', 'PUT', 'PATCH'].includes(method)) {
    all.set('content-length', [String(Buffer.byteLength(body))]);
  }
  return all;
}
