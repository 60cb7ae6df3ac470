import { testContext } from '@muster/testing';
import { isInstalled, startConsul } from '@muster/testing/lab';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { run } from './test/helpers.ts';
import { REFUSED, serveAnswers, TAKEN } from './test/odd-answers.ts';

/** What docs/checks.md lists as passing in Muster alone. */
const DIFFERENCES = {
  'blank lines before the status': '\r\nHTTP/1.1 200 OK\r\n\r\n',
  'an unknown encoding': 'HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n',
  'six interim answers': `${'HTTP/1.1 102 Processing\r\n\r\n'.repeat(6)}HTTP/1.1 200 OK\r\n\r\n`,
  'a length announced as a trailer':
    'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nTrailer: Content-Length\r\n\r\n0\r\n\r\n',
};
const STALLED = { text: 'HTTP/1.1 200 OK\r\n\r\nand then nothing', end: 'open' };

const oneOf = fc.constantFrom;
const generated = fc
  .record({
    interim: oneOf('', '', '', 'HTTP/1.1 100 Continue\n\n'),
    version: oneOf('HTTP/1.1', 'HTTP/1.1', 'HTTP/1.1', 'HTTP/1.0', 'HTTP/2.0', 'HTTP/0.9', 'HTTP/1'),
    gap: oneOf(' ', ' ', ' ', ' ', '  ', '\t'),
    code: oneOf(200, 200, 200, 200, 204, 299, 302, 304, 429, 503, 999),
    reason: oneOf(' OK', ' OK', '', ' ', ' a b\tc'),
    headers: fc
      .array(
        oneOf(
          ...['A: b', 'A:', 'a:b:c', 'A : b', 'A: é', 'A: b\n c', 'Location: /0', 'Connection: keep-alive', 'no colon'],
          ...['Content-Length: 2', 'content-length:2 ', 'Content-Length: 70', 'Transfer-Encoding: chunked'],
        ),
        { maxLength: 4 },
      )
      .filter((headers) => headers.filter((header) => header.startsWith('Transfer')).length < 2),
    newline: oneOf('\r\n', '\n'),
    body: oneOf('', 'ok', '2\r\nok\r\n0\r\n\r\n', 'ff\r\nshort', '\0\x01'),
  })
  .map(({ interim, version, gap, code, reason, headers, newline, body }) =>
    [`${interim}${version}${gap}${code}${reason}`, ...headers, '', body].join(newline),
  );

it.runIf(isInstalled('consul'))('agrees with a Consul agent on odd answers, but for the listed ones', async () => {
  const cases = [
    ...Object.entries({ ...TAKEN, ...REFUSED, ...DIFFERENCES, 'a body that stalls': STALLED }),
    ...fc.sample(generated, { seed: 1, numRuns: 150 }).map((text) => [JSON.stringify(text), text]),
  ];
  const { port, paths } = await serveAnswers(cases.map(([, answer]) => answer));
  const timeoutOf = (index) => (cases[index][1] === STALLED ? 3 : 30);
  const checks = paths.map((path, index) => ({
    ...{ id: path, name: path, http: `http://127.0.0.1:${port}${path}` },
    ...{ interval: '2s', timeout: `${timeoutOf(index)}s` },
  }));
  const consul = await startConsul(testContext().scope, { config: { checks } });
  const ours = await Promise.all(
    paths.map((path, index) => run({ dialect: 'consul', httpGet: { port, path }, timeoutSeconds: timeoutOf(index) })),
  );
  let theirs;
  const unprobed = async () =>
    Object.values((theirs = await consul.call('GET', 'agent/checks'))).filter(({ Output }) => Output === '');
  await expect.poll(unprobed, { interval: 250 }).toEqual([]);

  const disagreements = cases.flatMap(([name], index) => {
    const [muster, other] = [ours[index].status, theirs[paths[index]].Status.replace('critical', 'failing')];
    return muster === other ? [] : [`${name}: ${muster}, in Consul ${other}`];
  });
  expect(disagreements).toEqual(Object.keys(DIFFERENCES).map((name) => `${name}: passing, in Consul failing`));
  expect(new Set(ours.map(({ status }) => status))).toEqual(new Set(['passing', 'warning', 'failing']));
});
