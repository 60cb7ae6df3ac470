import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:https';
import { join } from 'node:path';
import { startHttpServer, tempDir } from '@muster/testing';
import { isInstalled, reservePort } from '@muster/testing/lab';
import { describe, expect, it } from 'vitest';
import { startBackends, startRouter } from './test/router.ts';

function selfSigned(host, name) {
  const [cert, key] = [join(tempDir(), 'cert'), join(tempDir(), 'key')];
  const flags = `req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /O=${name} -addext subjectAltName=DNS:${host}`;
  execFileSync('openssl', [...flags.split(' '), '-out', cert, '-keyout', key], { stdio: 'pipe' });
  return { cert: readFileSync(cert, 'utf8'), key: readFileSync(key, 'utf8') };
}

function folderWith(files, folder = tempDir()) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(join(folder, name, '..'), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

const asNotepadSaves = (text) => `\uFEFF${text.trim().replaceAll('\n', '\r\n')}`;

describe.runIf(isInstalled('haproxy'))('the router with certificates', () => {
  it('chooses one by the name asked for, and takes up changes to the folder with no failed request', async () => {
    const [web, api, rest, next] = [
      ...[selfSigned('web.default.muster', 'web'), selfSigned('api.default.muster', 'api')],
      ...[selfSigned('*.default.muster', 'rest'), selfSigned('web.default.muster', 'next')],
    ];
    const folder = folderWith({
      'web.crt': asNotepadSaves(web.cert),
      'web.key': asNotepadSaves(web.key),
      'api one.pem': api.key + api.cert,
      'rest/fullchain.pem': rest.cert,
      'rest/privkey.pem': rest.key,
      README: 'not a certificate',
    });
    const [{ nats, put }, server, port] = [await startBackends(), await startHttpServer(), await reservePort()];
    const router = await startRouter(nats, { args: ['--certificates', folder, '--https-port', String(port)] });
    for (const service of ['web', 'api', 'shop']) await put(service, service, { ports: { http: server.port } });
    const ask = (service) =>
      new Promise((resolve) => {
        const headers = { host: `${service}.default.muster`, 'x-forwarded-proto': 'gopher' };
        const ca = [web, api, rest, next].map(({ cert }) => cert);
        get({ host: '127.0.0.1', port, headers, ca, agent: false }, (response) => {
          resolve(`${response.statusCode} ${response.socket.getPeerCertificate().subject.O}`);
          response.resume();
        }).on('error', ({ code }) => resolve(code));
      });
    await expect.poll(() => Promise.all(['web', 'api', 'shop'].map(ask))).toEqual(['200 web', '200 api', '200 rest']);
    expect(server.requests.at(-1).headers['x-forwarded-proto']).toBe('https');
    const answer = await router.request('web', {
      headers: { host: 'web.default.muster', 'x-forwarded-proto': 'https' },
    });
    expect(server.requests.at(-1).headers['x-forwarded-proto']).toBe('http');

    const load = router.load('web');
    folderWith({ 'web.crt': next.cert }, folder);
    await router.waitForLine(/web\.crt.*keeping the certificates/);
    expect(await ask('web')).toBe('200 web');
    folderWith({ 'web.key': next.key }, folder);
    await expect.poll(() => ask('web')).toBe('200 next');
    rmSync(join(folder, 'api one.pem'));
    await expect.poll(() => ask('api')).toBe('200 rest');
    await load.stop();
    expect(new Set(load.answers)).toEqual(new Set([answer]));
  });

  it('does not start with a folder that it cannot use, and names the file', async () => {
    const [{ nats }, one, other] = [await startBackends(), selfSigned('a', 'a'), selfSigned('b', 'b')];
    const start = (files) => startRouter(nats, { args: ['--certificates', folderWith(files)] });
    await expect(start({ 'a.crt': one.cert })).rejects.toThrow('holds no certificate with a key');
    await expect(start({ 'a.key': one.key })).rejects.toThrow('a.key has no certificate beside it');
    await expect(start({ 'a.crt': one.cert, 'a.key': other.key })).rejects.toThrow(/a\.crt: .*key/);
  });
});
