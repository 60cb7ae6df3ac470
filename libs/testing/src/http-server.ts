import { once } from 'node:events';
import {
  createServer,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  type ServerResponse,
} from 'node:http';
import { text } from 'node:stream/consumers';
import { onCleanup } from './cleanup.ts';
import { reservePort } from './lab/index.ts';

/** A status, a whole response, no response at all (`hang`), or a broken connection (`reset`). */
export type Answer = number | { status?: number; body?: string; headers?: OutgoingHttpHeaders } | 'hang' | 'reset';

type Request = Readonly<{ method?: string; url: string; headers: IncomingHttpHeaders; body: string }>;

interface TestHttpServer {
  readonly url: string;
  readonly port: number;
  /** Every request so far, oldest first. */
  readonly requests: readonly Request[];
  /** Sets the answer for one path. */
  answer(path: string, answer: Answer): void;
  /** Sets the answer for every path. */
  answerAll(answer: Answer | ((body: string) => Answer)): void;
  /** Closes the port, so that connections are refused. */
  stop(): Promise<void>;
  /** Opens the same port again. */
  start(): Promise<void>;
}

/** A real HTTP server on a free loopback port, which answers 200 until told otherwise. */
export async function startHttpServer(answers: Readonly<Record<string, Answer>> = {}): Promise<TestHttpServer> {
  const byPath = new Map(Object.entries(answers));
  let otherwise: Answer | ((body: string) => Answer) = 200;
  const requests: Request[] = [];

  function respond(
    { method, url = '/', headers, socket }: IncomingMessage,
    body: string,
    response: ServerResponse,
  ): void {
    requests.push({ method, url, headers, body });
    const answer =
      byPath.get(url.replace(/\?.*/, '')) ?? (typeof otherwise === 'function' ? otherwise(body) : otherwise);
    if (answer === 'reset') socket.resetAndDestroy();
    else if (typeof answer === 'number') response.writeHead(answer).end();
    else if (answer !== 'hang') response.writeHead(answer.status ?? 200, answer.headers).end(answer.body);
  }

  const server = createServer((request, response) => {
    text(request).then(
      (body) => respond(request, body, response),
      () => response.destroy(),
    );
  });
  const port = await reservePort();
  async function start(): Promise<void> {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  }
  await start();

  const stop = (): Promise<void> =>
    new Promise((resolve) => {
      server.close(() => resolve());
      server.closeAllConnections();
    });
  onCleanup(stop);

  return {
    url: `http://127.0.0.1:${port}`,
    port,
    requests,
    answer: (path, answer) => void byPath.set(path, answer),
    answerAll(answer) {
      byPath.clear();
      otherwise = answer;
    },
    stop,
    start,
  };
}
