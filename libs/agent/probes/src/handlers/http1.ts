// Applications are known to pass Go's client. Node's parser refuses much that Go takes, even in its lenient mode:
// a repeated length, a space in a header's name, two spaces before the status.
import { validateHeaderName, validateHeaderValue } from 'node:http';
import type { Duplex } from 'node:stream';
import { fromWire, headersToSend, LONGEST_HEAD_BYTES, type Answer, type Request } from './http-message.ts';

const NEWLINE = 0x0a;
const STATUS_LINE = /^HTTP\/(\d+\.\d+) +(\d{3})(?: |$)/;

/** Reads lines and runs of bytes, holding no more than one of them. */
class Reader {
  #unread: Buffer = Buffer.alloc(0);
  #lineBytes = 0;
  #wake: (() => void) | undefined;

  /** The stream's own iterator would make an error, with its stack, each time that a run hangs up. */
  constructor(private readonly stream: Duplex) {
    for (const event of ['readable', 'end', 'close']) stream.on(event, () => this.#wake?.());
  }

  /** Without its LF or CRLF. */
  async line(): Promise<string> {
    let line = '';
    while (await this.#fill()) {
      const end = this.#unread.indexOf(NEWLINE);
      const part = this.#take(end < 0 ? Infinity : end + 1);
      this.#lineBytes += part.length;
      if (this.#lineBytes > LONGEST_HEAD_BYTES) throw new Error('the headers are longer than 10 MiB');
      line += part.toString('latin1');
      if (end >= 0) return line.slice(0, line.endsWith('\r\n') ? -2 : -1);
    }
    throw new Error(this.#lineBytes === 0 ? 'connection reset' : 'connection closed before the headers ended');
  }

  /** Fewer if the stream ends first. */
  async *bytes(count: number): AsyncGenerator<Buffer> {
    for (let left = count; left > 0 && (await this.#fill());) {
      const part = this.#take(left);
      left -= part.length;
      yield part;
    }
  }

  async #fill(): Promise<boolean> {
    const { stream } = this;
    while (this.#unread.length === 0) {
      const chunk = stream.read() as Buffer | null;
      if (chunk) this.#unread = chunk;
      else if (stream.errored) throw stream.errored;
      else if (stream.readableEnded || stream.destroyed) return false;
      else await new Promise<void>((resolve) => (this.#wake = resolve));
    }
    return true;
  }

  #take(most: number): Buffer {
    const part = this.#unread.subarray(0, most);
    this.#unread = this.#unread.subarray(part.length);
    return part;
  }
}

/** The version, the status, and the values of the only headers that matter to a probe. */
interface Head {
  readonly version: string;
  readonly code: number;
  readonly headers: Record<'content-length' | 'transfer-encoding' | 'location', string[]>;
}

async function readHead(reader: Reader): Promise<Head> {
  let line = '';
  while (line === '') line = await reader.line();
  const [, version, code] = STATUS_LINE.exec(line) ?? [];
  if (version === undefined) throw new Error('the answer does not start with an HTTP status line');

  const headers: Head['headers'] = { 'content-length': [], 'transfer-encoding': [], location: [] };
  /** Those of the header that a folded line would go on with. */
  let values: string[] | undefined;
  while ((line = await reader.line()) !== '') {
    const isFolded = /^[ \t]/.test(line);
    const colon = line.indexOf(':');
    if (isFolded && values) values.push(`${values.pop()} ${fromWire(line).trim()}`.trim());
    else if (isFolded || colon < 0) throw new Error(`HTTP ${code} with a line among its headers that is no header`);
    else {
      const name = line.slice(0, colon).toLowerCase();
      values = Object.hasOwn(headers, name) ? headers[name as keyof typeof headers] : [];
      values.push(fromWire(line.slice(colon + 1)).trim());
    }
  }
  return { version, code: Number(code), headers };
}

async function* readChunked(reader: Reader): AsyncGenerator<Buffer> {
  for (let size; (size = parseInt(await reader.line(), 16)) > 0; await reader.line()) yield* reader.bytes(size);
}

function bodyOf(reader: Reader, { version, code, headers }: Head, method: string): AsyncIterable<Buffer> {
  const isChunked = version !== '1.0' && /chunked$/i.test(headers['transfer-encoding'].join());
  const [length = '', ...others] = new Set(isChunked ? [] : headers['content-length']);
  if (others.length > 0) throw new Error(`HTTP ${code} with Content-Length headers that differ`);
  if (method === 'HEAD' || code === 101 || code === 204 || code === 304) return reader.bytes(0);
  if (isChunked) return readChunked(reader);
  if (!/^(\+?\d+)?$/.test(length)) throw new Error(`HTTP ${code} with a Content-Length that is no number`);
  return reader.bytes(length === '' ? Infinity : Number(length));
}

function format(request: Request): Buffer {
  const { url, method, body } = request;
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(method)) throw new Error(`${JSON.stringify(method)} is not an HTTP method`);
  let head = `${method} ${url.pathname}${url.search} HTTP/1.1\r\n`;
  for (const [name, values] of new Map([['host', []], ['connection', ['close']], ...headersToSend(request)])) {
    validateHeaderName(name);
    for (const value of name === 'cookie' ? [values.join('; ')] : values) {
      validateHeaderValue(name, value);
      // Hand-written servers often know a header only in its usual spelling.
      head += `${name.replace(/(?<=^|-)[a-z]/g, (letter) => letter.toUpperCase())}: ${value}\r\n`;
    }
  }
  return Buffer.concat([Buffer.from(`${head}\r\n`, 'latin1'), Buffer.from(body)]);
}

export async function askHttp1(stream: Duplex, request: Request): Promise<Answer> {
  stream.write(format(request));
  const reader = new Reader(stream);
  let head: Head;
  do head = await readHead(reader);
  while (head.code >= 100 && head.code < 200 && head.code !== 101);
  return { code: head.code, location: head.headers.location[0] ?? '', body: bodyOf(reader, head, request.method) };
}
