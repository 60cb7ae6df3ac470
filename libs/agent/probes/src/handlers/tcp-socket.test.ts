import { createServer } from 'node:net';
import { expect, it } from 'vitest';
import { listen, run } from '../test/helpers.ts';

it('passes while the port is open, sends nothing and hangs up', async () => {
  const received = [];
  const server = createServer((socket) =>
    socket
      .on('error', () => {})
      .on('close', () => received.push(socket.bytesRead))
      .resume(),
  );
  const port = await listen(server);
  expect((await run({ tcpSocket: { port } })).status).toBe('passing');
  await expect.poll(() => received).toEqual([0]);

  server.close();
  expect(await run({ tcpSocket: { port } })).toEqual({
    status: 'failing',
    message: `connection refused (127.0.0.1:${port})`,
  });
});

it.each(['redis', 'constructor'])('fails if the workload has no port named %s', async (port) => {
  expect(await run({ tcpSocket: { port } })).toEqual({
    status: 'failing',
    message: `the workload has no port named "${port}"`,
  });
});
