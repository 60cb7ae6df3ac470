import { startGrpcHealthServer } from '@muster/testing';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { run } from '../test/helpers.ts';

it.each([
  { service: '', want: { status: 'passing', message: 'gRPC SERVING' } },
  { service: 'orders', want: { status: 'failing', message: 'gRPC NOT_SERVING' } },
  { service: 'warming-up', want: { status: 'failing', message: 'gRPC UNKNOWN' } },
  { service: 'absent', want: { status: 'failing', message: 'gRPC NOT_FOUND' } },
])('gives $want.message for the service "$service"', async ({ service, want }) => {
  const server = await startGrpcHealthServer();
  server.set('orders', 'NOT_SERVING');
  server.set('warming-up', 'UNKNOWN');
  const where = want.status === 'failing' ? ` (127.0.0.1:${server.port})` : '';
  expect(await run({ grpc: { port: String(server.port), service } })).toEqual({
    ...want,
    message: want.message + where,
  });
});

it('fails when nothing listens', async () => {
  const server = await startGrpcHealthServer();
  await server.stop();
  const outcome = await run({ grpc: { port: String(server.port) } });
  expect(outcome).toEqual({ status: 'failing', message: `connection refused (127.0.0.1:${server.port})` });
});

it('asks about a service of any name', async () => {
  const server = await startGrpcHealthServer();
  const name = fc.string({ unit: 'grapheme', maxLength: 200, size: 'max' });
  await fc.assert(
    fc.asyncProperty(name, fc.constantFrom('SERVING', 'NOT_SERVING', 'UNKNOWN'), async (service, status) => {
      server.set(service, status);
      expect((await run({ grpc: { port: String(server.port), service } })).message).toContain(`gRPC ${status}`);
    }),
    { seed: 1, numRuns: 20 },
  );
});
