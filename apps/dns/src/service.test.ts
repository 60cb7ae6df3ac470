import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { metricIn, onCleanup, startNats, startPublisher } from '@muster/testing';
import { decode, encode, streamDecode, streamEncode } from 'dns-packet';
import { expect, it } from 'vitest';
import { startDns } from './test/dns.ts';

/** The first response to the packets. */
async function exchange({ port }, ...packets) {
  const socket = createSocket('udp4');
  onCleanup(() => void socket.close());
  for (const packet of packets) socket.send(packet, port, '127.0.0.1');
  return (await once(socket, 'message'))[0];
}

const ask = async (dns, name) => decode(await exchange(dns, encode({ questions: [{ name, type: 'A' }] })));

async function startStore() {
  const nats = await startNats();
  const put = await startPublisher(nats);
  await put('web', 'web-1', { address: '198.51.100.1', tags: ['primary'] });
  await put('web', 'web-2', { address: '198.51.100.2' });
  return nats;
}

it('still answers after a malformed packet, which gets FORMERR', async () => {
  const dns = await startDns(await startStore());
  const response = await exchange(dns, '', 'scrap', 'id\0\0 and no question');
  expect(response.toString('latin1')).toBe(`id\x80\x01${'\0'.repeat(8)}`);
  expect((await ask(dns, 'web.service.muster')).answers).toHaveLength(2);
});

it("has the end of a node's dotted name for as long as it has the node", async () => {
  const nats = await startNats();
  const put = await startPublisher(nats);
  await put('web', 'web-1', { agent: 'vm-1.example.test' });
  const dns = await startDns(nats);
  const codes = () =>
    Promise.all(['example.test', 'example.org'].map(async (name) => (await ask(dns, `${name}.node.muster`)).rcode));
  expect(await codes()).toEqual(['NOERROR', 'NXDOMAIN']);
  await put('web', 'web-1', { agent: 'vm-1.example.org' });
  await expect.poll(codes).toEqual(['NXDOMAIN', 'NOERROR']);
});

it('refuses a client outside its networks, over UDP and TCP, and names the cure', async () => {
  const dns = await startDns(await startStore(), { args: ['--client-networks', '10.0.0.0/8'] });
  expect(await ask(dns, 'web.service.muster')).toMatchObject({ rcode: 'REFUSED', answers: [] });
  expect(await dns.waitForLine('--client-networks')).toContain('127.0.0.1');
  const socket = connect(dns.port, '127.0.0.1');
  socket.end(streamEncode({ questions: [{ name: 'web.service.muster', type: 'A' }] }));
  expect(streamDecode(await buffer(socket))).toMatchObject({ rcode: 'REFUSED', answers: [] });
});

it('serves what it last knew without the bus, and says how old that is', async () => {
  const nats = await startStore();
  const dns = await startDns(nats);
  const age = async () => metricIn(await (await fetch(`${dns.url}/metrics`)).text(), 'muster_traffic_age_seconds');
  await expect.poll(age).toBe(0);
  await nats.stop();
  await expect.poll(age).toBeGreaterThan(0);
  expect((await ask(dns, 'web.service.muster')).answers).toHaveLength(2);
  expect((await fetch(`${dns.url}/healthz/ready`)).status).toBe(200);

  const late = await startDns(nats, { ready: false, args: ['--domain', 'consul', '--dns-ttl', '5'] });
  expect((await ask(late, 'web.service.consul')).rcode).toBe('SERVFAIL');
  expect((await fetch(`${late.url}/healthz`)).status).toBe(200);
  expect(await (await fetch(`${late.url}/healthz/ready`)).text()).toContain('[-]has-synced failed');

  await nats.restart();
  await late.ready();
  const name = 'primary.web.service.consul';
  expect((await ask(late, name)).answers).toMatchObject([{ name, ttl: 5, type: 'A', data: '198.51.100.1' }]);
  await expect.poll(age).toBe(0);
});

it.each([
  { args: ['--dns-ttl', '1.5s'], want: '--dns-ttl: "1.5s" is not a TTL; write whole seconds' },
  { args: ['--bind', 'localhost'], want: '--bind: "localhost" is not an IP address' },
  { args: ['--domain', 'x'.repeat(64)], want: '--domain' },
])('refuses to start with $args.0', async ({ args, want }) => {
  const starting = startDns(await startNats(), { args });
  await expect(starting).rejects.toMatchObject({ code: 'usage', message: expect.stringContaining(want) });
});
