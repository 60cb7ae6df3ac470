import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import { fakeClock, onCleanup, tempDir } from '@muster/testing';
import { describe, expect, it } from 'vitest';
import { listen, run, selfSigned } from '../test/helpers.ts';

const asConsul = (check) => run({ dialect: 'consul', ...check });

/** Answers /CODE with that code, and a redirect to /200 on another host name. */
async function serve() {
  const requests = [];
  const port = await listen(
    createServer(async (request, response) => {
      requests.push({
        line: `${request.method} ${request.url} ${await text(request)}`.trim(),
        headers: request.headers,
      });
      response.writeHead(Number(request.url.slice(1)), { location: `http://localhost:${port}/200` }).end();
    }),
  );
  return { port, requests };
}

describe('in the dialect consul', () => {
  it.each([
    { code: 204, want: 'passing' },
    { code: 429, want: 'warning' },
    { code: 304, want: 'failing' },
    { code: 503, want: 'failing' },
    { code: 302, want: 'passing' },
    { code: 302, disableRedirects: true, want: 'failing' },
  ])('HTTP $code is $want, with disableRedirects $disableRedirects', async ({ code, disableRedirects, want }) => {
    const { port } = await serve();
    expect((await asConsul({ httpGet: { port, path: `/${code}` }, consul: { disableRedirects } })).status).toBe(want);
  });

  it.each([
    { method: 'POST', code: 302, want: ['POST /302 é', 'GET /200'] },
    { method: 'POST', code: 307, want: ['POST /307 é', 'POST /200 é'] },
    { method: '', code: 200, want: ['GET /200 é'] },
  ])('a method and a body give $want', async ({ method, code, want }) => {
    const { port, requests } = await serve();
    await asConsul({ httpGet: { port, path: `/${code}` }, consul: { method, body: 'é' } });
    expect(requests.map(({ line }) => line)).toEqual(want);
    expect(requests[0].headers['user-agent']).toBe('Consul Health Check');
  });

  it.each([
    { code: 0, want: 'passing' },
    { code: 1, want: 'warning' },
    { code: 2, want: 'failing' },
  ])('exit code $code is $want, with the end of the output', async ({ code, want }) => {
    const outcome = await asConsul({ exec: { command: ['sh', '-c', `seq 20000; exit ${code}`] } });
    expect(outcome).toEqual({ status: want, message: expect.stringMatching(/ 19999 20000$/) });
  });

  it('a certificate must be trusted and have the right name, unless the check says otherwise', async () => {
    const { key, cert } = selfSigned();
    const port = await listen(createSecureServer({ key, cert }, (_, response) => response.end()));
    const rpc = new Server();
    const same = (bytes) => bytes;
    rpc.register(
      '/grpc.health.v1.Health/Check',
      (_, respond) => respond(null, Buffer.from([8, 1])),
      same,
      same,
      'unary',
    );
    const secure = ServerCredentials.createSsl(null, [
      { private_key: Buffer.from(key), cert_chain: Buffer.from(cert) },
    ]);
    const rpcPort = String(await promisify(rpc.bindAsync.bind(rpc))('127.0.0.1:0', secure));
    onCleanup(() => rpc.forceShutdown());
    const checksWith = (options) =>
      [{ httpGet: { port, scheme: 'HTTPS' } }, { tcpSocket: { port } }, { grpc: { port: rpcPort } }].map((handler) => ({
        ...{ ...handler, dialect: 'consul', timeoutSeconds: 30 },
        consul: { useTls: true, ...options },
      }));
    const thrice = (...statuses) => statuses.flatMap((status) => [status, status, status]);

    const untrusted = await Promise.all([{}, { tlsSkipVerify: true }].flatMap(checksWith).map((check) => run(check)));
    expect(untrusted.map(({ status }) => status)).toEqual(thrice('failing', 'passing'));

    for (const [years, want] of [
      [1, /^the certificate expired at 20.* \(127.0.0.1:\d+\)$/],
      [-1, /^the certificate is not valid until 20/],
    ]) {
      const clock = fakeClock({ now: Date.now() + years * 365 * 86_400_000 });
      for (const check of checksWith({ tlsSkipVerify: true }))
        expect(await run(check, { clock })).toEqual({ status: 'warning', message: expect.stringMatching(want) });
    }

    // A process reads the authorities that it trusts only once.
    const authority = join(tempDir(), 'ca.pem');
    writeFileSync(authority, cert);
    const checks = [{}, { tlsServerName: 'web.test' }, { tlsServerName: 'other.test' }].flatMap(checksWith);
    const script = `import { Check } from '@muster/contracts';
      import { systemClock } from '@muster/platform/runtime';
      import { probeOnce } from ${JSON.stringify(new URL('../probe.ts', import.meta.url))};
      for (const check of ${JSON.stringify(checks)})
        console.log((await probeOnce(systemClock, { check: Check.create(check), target: { address: '' } }, new AbortController().signal)).status);`;
    const { stdout } = await promisify(execFile)(
      process.execPath,
      ['--import', 'tsx', '--input-type=module', '-e', script],
      {
        env: { ...process.env, SSL_CERT_FILE: authority, SSL_CERT_DIR: tempDir(), NODE_EXTRA_CA_CERTS: undefined },
      },
    );
    expect(stdout.trim().split('\n')).toEqual(thrice('passing', 'passing', 'failing'));
  });
});
