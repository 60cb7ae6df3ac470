import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { onCleanup } from '@muster/testing';
import dnsPacket from 'dns-packet';
import { beforeAll, expect, it } from 'vitest';
import { run } from '../test/helpers.ts';

const RECORDS = {
  A: ['192.0.2.2', '192.0.2.1'],
  AAAA: ['2001:db8::1'],
  MX: [{ preference: 1, exchange: 'Mail.test' }],
  SRV: [{ target: 'db.test', port: 5432 }],
  TXT: [['v=', 'One']],
};
const NXDOMAIN = 3;
let server;

beforeAll(async () => {
  const socket = createSocket('udp4').bind(0, '127.0.0.1');
  onCleanup(() => void socket.close());
  socket.on('message', (message, { port, address }) => {
    const { id, questions } = dnsPacket.decode(message);
    const [{ name, type }] = questions;
    const answers = (name === 'web.test' ? (RECORDS[type] ?? []) : []).map((data) => ({ name, type, data }));
    const flags = name === 'web.test' ? 0 : NXDOMAIN;
    if (name !== 'mute.test')
      socket.send(dnsPacket.encode({ id, type: 'response', flags, questions, answers }), port, address);
  });
  await once(socket, 'listening');
  server = `127.0.0.1:${socket.address().port}`;
});

it.each([
  { type: 'A', want: 'passing A of web.test is 192.0.2.1, 192.0.2.2' },
  {
    type: 'A',
    expect: ['192.0.2.1', '192.0.2.3'],
    want: 'failing A of web.test is 192.0.2.1, 192.0.2.2, without 192.0.2.3',
  },
  { type: 'AAAA', expect: ['2001:DB8:0::1'], want: 'passing' },
  { type: 'MX', expect: ['mail.test.'], want: 'passing' },
  { type: 'SRV', expect: ['db.test:5432'], want: 'passing' },
  { type: 'TXT', expect: ['v=One'], want: 'passing' },
  { type: 'TXT', expect: ['v=one'], want: 'failing' },
  { type: 'NS', want: 'failing NS of web.test has no such record' },
  { type: 'A', name: 'gone.test', want: 'failing A of gone.test does not exist' },
  { type: 'A', name: 'mute.test', timeoutSeconds: 0.1, want: 'failing timed out after 100ms' },
])('asking for $type, expecting $expect, gives $want', async ({ want, timeoutSeconds = 30, ...dns }) => {
  const { status, message } = await run({ timeoutSeconds, dns: { name: 'web.test', server, ...dns } });
  expect(`${status} ${message}`).toContain(want);
});
