import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, it } from 'vitest';
import { reservePort, reservePorts } from './ports.ts';

async function listenOnce(port) {
  const server = createServer();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const given = server.address().port;
  await once(server.close(), 'close');
  return given;
}

it('gives no port twice, and keeps the kernel from giving it to another server', async () => {
  const reserved = new Set(await reservePorts(200));
  expect(reserved.size).toBe(200);
  // Of so many, about 25 would be among ports that were not held.
  for (let i = 0; i < 2000; i++) expect(reserved.has(await listenOnce(0))).toBe(false);
});

it('lets a server listen on it again and again, and refuses connections in between', async () => {
  const port = await reservePort();
  for (let i = 0; i < 2; i++) {
    expect(await listenOnce(port)).toBe(port);
    await expect(once(connect(port, '127.0.0.1'), 'connect')).rejects.toThrow('ECONNREFUSED');
  }
});
