import { createServer } from 'node:net';
import { listen } from './helpers.ts';

const OK = 'HTTP/1.1 200 OK\r\n';
const EMPTY = 'Content-Length: 0\r\n\r\n';
const CHUNKED = `${OK}Transfer-Encoding: chunked\r\n\r\n`;
const redirect = (header) => `HTTP/1.1 302 Found\r\n${header}\r\n${EMPTY}`;

/** Each is sent as it stands, and the server then closes, unless it has an `end`: `open` or `reset`. */
export const TAKEN = {
  'bare line feeds': 'HTTP/1.1 200 OK\nContent-Type: text/plain\n\nfine\n',
  'mixed line ends': 'HTTP/1.1 200 OK\nA: b\r\n\nfine',
  'no reason': `HTTP/1.1 200\r\n${EMPTY}`,
  'a reason beyond ASCII': `HTTP/1.1 200 très bien\r\n${EMPTY}`,
  'spaces before the status': `HTTP/1.1   200 OK\r\n${EMPTY}`,
  'HTTP/1.0 without headers': 'HTTP/1.0 200 OK\r\n\r\n',
  'an unknown version': `HTTP/1.7 200 OK\r\n${EMPTY}`,
  'a folded header': `${OK}X-Note: one\r\n  two\r\n\tthree\r\n${EMPTY}`,
  'a folded length': { text: `${OK}Content-Length:\r\n 2\r\n\r\nok`, end: 'open' },
  'a space before a colon': `${OK}Server : mine\r\n${EMPTY}`,
  'a space in a name': `${OK}My Header: 1\r\n${EMPTY}`,
  'a header named constructor': `${OK}constructor: 1\r\n${EMPTY}`,
  'a control character in a value': `${OK}A: b\x01c\r\n${EMPTY}`,
  'a header of 100 kB': `${OK}Set-Cookie: ${'x'.repeat(100_000)}\r\n${EMPTY}`,
  '3,000 headers': `${OK}${'A: b\r\n'.repeat(3000)}${EMPTY}`,
  'a repeated length': `${OK}Content-Length: 2\r\nContent-Length: 2\r\n\r\nok`,
  'a length beside chunks': {
    text: `${OK}Content-Length: 99\r\nTransfer-Encoding: Chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n`,
    end: 'open',
  },
  'a body shorter than its length': `${OK}Content-Length: 40\r\n\r\nfine\n`,
  'a body longer than its length': `${OK}Content-Length: 2\r\n\r\nfine\n`,
  'a reset in the body': { text: `${OK}Content-Length: 40\r\n\r\nfine\n`, end: 'reset' },
  'a connection that stays open': { text: `${OK}Content-Length: 2\r\n\r\nok`, end: 'open' },
  'a 204 with a length': { text: 'HTTP/1.1 204 No Content\r\nContent-Length: 5\r\n\r\n', end: 'open' },
  'no last chunk': `${CHUNKED}2\r\nok\r\n`,
  'chunks that are none': `${CHUNKED}plain text`,
  'chunks with extensions and trailers': { text: `${CHUNKED}2;a=b\r\nok\r\n0\r\nX: y\r\n\r\n`, end: 'open' },
  'chunks in HTTP/1.0': 'HTTP/1.0 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nok',
  'the encoding identity': `${OK}Transfer-Encoding: identity\r\n\r\nok`,
  'gzip that is none': `${OK}Content-Encoding: gzip\r\n\r\nplain`,
  'interim answers': `HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n${OK}${EMPTY}`,
  'a second answer': `${OK}${EMPTY}HTTP/1.1 500 No\r\n${EMPTY}`,
  'a redirect without a space': redirect('location:/0'),
  'a redirect with two locations': redirect('Location: /0\r\nLocation: /nowhere'),
};

/** With the reason that Muster gives. */
export const REFUSED = {
  nothing: { text: '', why: 'connection reset' },
  'a bare body': { text: 'OK\n', why: 'the answer does not start with an HTTP status line' },
  'a protocol in lower case': { text: `http/1.1 200 OK\r\n${EMPTY}`, why: 'status line' },
  'a status of four digits': { text: `HTTP/1.1 2000 OK\r\n${EMPTY}`, why: 'status line' },
  'headers without an end': { text: `${OK}A: b\r\n`, why: 'connection closed before the headers ended' },
  'a line that is no header': { text: `${OK}fine\r\n\r\n`, why: 'that is no header' },
  'a folded first header': { text: `${OK} A: b\r\n${EMPTY}`, why: 'that is no header' },
  'lengths that differ': { text: `${OK}Content-Length: 2\r\n${EMPTY}ok`, why: 'headers that differ' },
  'a negative length': { text: `${OK}Content-Length: -1\r\n\r\n`, why: 'that is no number' },
  'only an interim answer': { text: 'HTTP/1.1 100 Continue\r\n\r\n', why: 'connection closed' },
  'a switch of protocols': { text: 'HTTP/1.1 101 Switching\r\n\r\n', why: 'HTTP 101' },
  'a redirect to FTP': { text: redirect('Location: ftp://127.0.0.1/'), why: 'HTTP 302 to an invalid location' },
  'a 503 that breaks off': { text: 'HTTP/1.1 503 No\nContent-Length: 99\n\nthe queue is', why: '): the queue is' },
  'a 503 in chunks': {
    text: 'HTTP/1.1 503 No\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nfu\r\n2\r\nll\r\n0\r\n\r\n',
    why: '): full',
  },
};

/** Answers /N with the answer at that index, and /0 with a plain 200. Gives the port, and the path of each answer. */
export async function serveAnswers(answers) {
  const all = [OK + EMPTY, ...answers];
  const server = createServer((socket) =>
    socket
      .on('error', () => {})
      .once('data', (request) => {
        const answer = all[/ \/(\d+)/.exec(String(request))?.[1]] ?? '';
        socket.write(answer.text ?? answer, () => {
          if (answer.end === 'reset') socket.resetAndDestroy();
          else if (answer.end !== 'open') socket.end();
        });
      }),
  );
  return { port: await listen(server), paths: answers.map((_, index) => `/${index + 1}`) };
}
