import { once } from 'node:events';
import { connect } from 'node:net';
import { passing, type Outcome } from '../outcome.ts';
import type { Endpoint } from '../target.ts';

export async function tcpSocket(endpoint: Endpoint, signal: AbortSignal): Promise<Outcome> {
  const socket = connect(endpoint);
  try {
    await once(socket, 'connect', { signal });
    return passing('connected');
  } finally {
    socket.destroy();
  }
}
