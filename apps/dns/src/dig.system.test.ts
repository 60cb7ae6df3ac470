import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { startNats, startPublisher } from '@muster/testing';
import { isInstalled, programPath } from '@muster/testing/lab';
import { beforeAll, describe, expect, it } from 'vitest';
import { startDns } from './test/dns.ts';

describe.runIf(isInstalled('dig'))('dig', () => {
  let dns;
  const dig = async (...words) =>
    (await promisify(execFile)(programPath('dig'), ['@127.0.0.1', '-p', String(dns.port), ...words])).stdout;
  const short = async (...words) => (await dig('+short', ...words)).split('\n').filter(Boolean).sort();

  beforeAll(async () => {
    const nats = await startNats();
    const put = await startPublisher(nats);
    await Promise.all([
      put('web', 'web-1', { address: '198.51.100.1', ports: { http: 80 }, tags: ['primary'], weight: 3 }),
      put('web', 'web-2', { address: '198.51.100.2' }),
      put('web', 'web-3', { address: '2001:db8::3' }),
      put('web', 'web-4', { address: '198.51.100.4', namespace: 'outside', mesh: '' }),
      put('app', 'app-1'),
      ...Array.from({ length: 40 }, (_, i) => put('many', `many-${i}`, { address: `203.0.113.${i}` })),
    ]);
    dns = await startDns(nats);
  });

  it.each(['+notcp', '+tcp'])("gets the mesh's addresses and ports with %s", async (transport) => {
    expect(await short(transport, 'web.service.muster')).toEqual(['198.51.100.1', '198.51.100.2']);
    expect(await short(transport, 'web.service.default.muster', 'AAAA')).toEqual(['2001:db8::3']);
    const answer = await dig(transport, 'Primary.WEB.service.muster', 'SRV');
    expect(answer).toMatch(/^Primary\.WEB\.service\.muster\.\s+0\s+IN\s+SRV\s+1 3 80 c6336401\.addr\.muster\.$/m);
    expect(answer).toMatch(/^c6336401\.addr\.muster\.\s+0\s+IN\s+A\s+198\.51\.100\.1$/m);
  });

  it.each([
    ['nothing.service.muster', 'A', /status: NXDOMAIN.*flags: qr aa rd;.*SOA/s],
    ['web.service.outside.muster', 'A', /status: NXDOMAIN/],
    ['app.service.muster', 'AAAA', /status: NOERROR.*ANSWER: 0, AUTHORITY: 1/s],
    ['example.test', 'A', /status: REFUSED.*recursion requested but not available/s],
  ])('is told why %s has no %s record', async (name, type, want) => {
    expect(await dig(name, type)).toMatch(want);
  });

  it('gets a long answer whole: with EDNS at once, and without it over TCP', async () => {
    expect(await dig('many.service.muster')).toMatch(/ANSWER: 40,.*udp: 1232.*\(UDP\)/s);
    expect(await dig('+noedns', 'many.service.muster')).toMatch(/Truncated, retrying in TCP.*ANSWER: 40,/s);
  });
});
