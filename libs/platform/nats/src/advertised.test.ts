import { once } from 'node:events';
import { createServer } from 'node:net';
import { onCleanup, testContext } from '@muster/testing';
import { reservePort } from '@muster/testing/lab';
import { expect, it } from 'vitest';
import { Bus } from './bus.ts';

/** Greets as a NATS server whose cluster has this one address. Gives the sockets of those who have logged in. */
async function listenAsNats(port, advertised) {
  const clients = [];
  const server = createServer((socket) => {
    onCleanup(() => void socket.destroy());
    const info = { version: '2.15.0', max_payload: 1024, connect_urls: [`127.0.0.1:${advertised}`] };
    socket.on('error', () => undefined).write(`INFO ${JSON.stringify(info)}\r\n`);
    socket.on('data', (data) => {
      if (data.includes('CONNECT')) clients.push(socket);
      if (data.includes('PING')) socket.write('PONG\r\n');
    });
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  onCleanup(() => void server.close());
  return clients;
}

it.each([
  { name: 'an advertised address that it can reach', isInReach: true, want: 'advertised' },
  { name: 'its own URL if it could reach no advertised address', isInReach: false, want: 'given' },
])('a client that loses its server goes to $name', async ({ isInReach, want }) => {
  const [port, other] = [await reservePort(), await reservePort()];
  const given = await listenAsNats(port, other);
  let advertised = isInReach ? await listenAsNats(other, other) : undefined;
  const bus = new Bus(testContext(), { url: `nats://127.0.0.1:${port}`, identity: { namespace: '', name: 'test' } });
  await bus.whenConnected(bus.scope.signal);
  advertised ??= await listenAsNats(other, other);

  // The client takes its servers in turn, so two losses show all that it has.
  const visited = new Set();
  for (let losses = 0; losses < 2; losses++) {
    for (const socket of [...given.splice(0), ...advertised.splice(0)]) socket.destroy();
    await expect.poll(() => given.length + advertised.length).toBe(1);
    visited.add(given.length > 0 ? 'given' : 'advertised');
  }
  expect(visited.has('advertised') ? 'advertised' : 'given').toBe(want);
});
