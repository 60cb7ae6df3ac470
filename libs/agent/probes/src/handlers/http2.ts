import { connect, type IncomingHttpHeaders } from 'node:http2';
import type { Duplex } from 'node:stream';
import { fromWire, headersToSend, LONGEST_HEAD_BYTES, type Answer, type Request } from './http-message.ts';

const ONLY_IN_HTTP1 = ['host', 'connection', 'keep-alive', 'proxy-connection', 'upgrade', 'http2-settings'];

export interface Http2Answer extends Answer {
  /** Once the body has been read, the trailers are among them. */
  readonly headers: IncomingHttpHeaders;
}

/** The session ends with `stream`. */
export function askHttp2(stream: Duplex, request: Request): Promise<Http2Answer> {
  const { url, method, body } = request;
  const all = headersToSend(request);
  const own = [...all]
    .filter(([name]) => !ONLY_IN_HTTP1.includes(name))
    .map(([name, values]) => [name, values.join(name === 'cookie' ? '; ' : ', ')] as const);
  return new Promise((resolve, reject) => {
    const session = connect(url.origin, {
      createConnection: () => stream,
      maxHeaderListPairs: 10_000,
      settings: { enablePush: false, maxHeaderListSize: LONGEST_HEAD_BYTES },
    }).on('error', reject);
    const call = session.request(
      {
        ':method': method,
        ':path': url.pathname + url.search,
        ':authority': all.get('host')?.[0],
        ...Object.fromEntries(own),
      },
      { endStream: body.length === 0 },
    );
    call
      .on('error', reject)
      .on('close', () => reject(new Error('connection reset')))
      .on('response', (headers) => {
        call.on('trailers', (trailers: IncomingHttpHeaders) => Object.assign(headers, trailers));
        resolve({ code: headers[':status'] ?? 0, location: fromWire(headers.location ?? ''), body: call, headers });
      });
    if (body.length > 0) call.end(body);
  });
}
