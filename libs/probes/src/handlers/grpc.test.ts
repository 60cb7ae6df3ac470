import { startGrpcHealthServer } from '@muster/testing';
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
  expect(await run({ grpc: { port: String(server.port), service } })).toEqual(want);
});

it('fails when nothing listens', async () => {
  const server = await startGrpcHealthServer();
  await server.stop();
  const outcome = await run({ grpc: { port: String(server.port) } });
  expect(outcome).toEqual({ status: 'failing', message: 'connection refused' });
});
