import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { fakeClock, onCleanup, testContext } from '@muster/testing';
import { reservePort } from '@muster/testing/lab';
import { expect, it } from 'vitest';
import { serve } from './server.ts';
import { serveUdp } from './udp.ts';

const host = '127.0.0.1';
const framed = (text) => Buffer.from([0, text.length, ...Buffer.from(text)]);
const echo = (message) => (message.length > 0 ? message : undefined);

async function start({ most, answer = echo } = {}) {
  const clock = fakeClock();
  const address = await serve(testContext('dns', clock), { host, port: 0 }, answer, most);
  const port = Number(address.split(':')[1]);
  async function open() {
    const socket = connect({ host, port, noDelay: true }).on('error', () => undefined);
    onCleanup(() => void socket.destroy());
    await once(socket, 'connect');
    return socket;
  }
  return { port, open, clock };
}

const closed = (socket) => expect.poll(() => socket.resume().destroyed).toBe(true);
async function exchange(socket, bytes) {
  socket.write(bytes);
  return (await once(socket, 'data'))[0];
}

it('answers queries that come together or in pieces, also after the client has finished sending', async () => {
  const socket = await (await start()).open();
  const rest = Buffer.concat([framed('two'), framed('three')]);
  expect(await exchange(socket, Buffer.concat([framed('one'), rest.subarray(0, 1)]))).toEqual(framed('one'));
  expect(await buffer(socket.pause().end(rest.subarray(1)))).toEqual(rest);
});

it.each([
  ['announces a huge query', [0xff, 0xff]],
  ['sends what gets no answer', [0, 0]],
])('drops a client that %s', async (_, bytes) => {
  const socket = await (await start()).open();
  socket.write(Buffer.from(bytes));
  await closed(socket);
});

it('gives a client ten seconds for each query, however it drips the next', async () => {
  const { open, clock } = await start();
  const socket = await open();
  for (const text of ['one', 'two']) {
    expect(await exchange(socket, framed(text))).toEqual(framed(text));
    await clock.advance(9999);
  }
  await exchange(socket, framed('three'));
  for (let second = 0; second < 10; second++) {
    socket.write(Buffer.from([15]));
    await nextTurn();
    await clock.advance(1000);
  }
  await closed(socket);
});

it('drops the idlest client to make room for a new one', async () => {
  const { open } = await start({ most: 2 });
  const [first, second] = [await open(), await open()];
  for (const socket of [second, first]) await exchange(socket, framed('a'));
  expect(await exchange(await open(), framed('b'))).toEqual(framed('b'));
  await closed(second);
  expect(await exchange(first, framed('c'))).toEqual(framed('c'));
});

it('stops answering a client that does not read, and drops it', async () => {
  let answered = 0;
  const { open, clock } = await start({ answer: () => Buffer.alloc(60_000, ++answered) });
  const socket = await open();
  socket.write(Buffer.concat(Array(10_000).fill(framed('a'))));
  await expect.poll(() => answered).toBeGreaterThan(0);
  // While it still answers, each query starts the timeout anew.
  await expect.poll(() => clock.advance(5000).then(() => socket.write(framed('a')) && socket.writable)).toBe(false);
  expect(answered).toBeLessThan(2000);
});

it('names a port in use, and the cure', async () => {
  const { port } = await start();
  await expect(serve(testContext(), { host, port }, echo)).rejects.toThrow(/already in use.*--dns-port/);
});

// Only Linux has all of 127.0.0.0/8 on its loopback.
it.runIf(process.platform === 'linux')(
  'answers from the address that was asked, also one that comes later',
  async () => {
    const [clock, port, client] = [fakeClock(), await reservePort(), createSocket('udp4')];
    onCleanup(() => void client.close());
    const lo = [host, '127.0.0.2'].map((address) => ({ address, family: 'IPv4' }));
    await serveUdp(testContext('dns', clock), { host: '0.0.0.0', port }, echo, () => ({ lo }));
    await once(client.bind(0, host), 'listening');
    lo.push({ address: '127.0.0.3', family: 'IPv4' });
    await clock.advance(1000);
    for (const { address } of lo) {
      client.send('query', port, address);
      expect((await once(client, 'message'))[1].address).toBe(address);
    }
  },
);
