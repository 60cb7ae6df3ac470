import { setTimeout as sleep } from 'node:timers/promises';
import { jetstream, type JsMsg } from '@nats-io/jetstream';
import { connect, type ConnectionOptions, type NatsConnection } from '@nats-io/transport-node';
import { HealthEvent, ServiceHealth } from '@muster/contracts';
import { onCleanup } from './cleanup.ts';
import { showOnFailure } from './transcripts.ts';

type Seen = Readonly<{ events: readonly HealthEvent[]; totals: readonly ServiceHealth[] }>;

/**
 * Follows the public stream as any NATS client could, with none of Muster's own bus code. It reads what was stored:
 * a core subscription would also see refused writes, and would miss those made while it reconnects.
 */
export function subscribe(natsUrl: string, login: ConnectionOptions = {}): Seen {
  const events: HealthEvent[] = [];
  const totals: ServiceHealth[] = [];
  const transcript: string[] = [];
  const seen = new Set<string>();
  const ended = new AbortController();
  let connection: NatsConnection | undefined;

  function record({ subject, data, info }: JsMsg): void {
    // Each connection reads from the start, and a wiped store uses its sequence numbers again.
    const id = `${info.streamSequence}@${info.timestampNanos}`;
    if (seen.has(id) || data.length === 0) return;
    seen.add(id);
    try {
      if (subject.startsWith('muster.v1.service.')) totals.push(ServiceHealth.decode(data));
      if (!subject.startsWith('muster.v1.health.')) return;
      const event = HealthEvent.decode(data);
      events.push(event);
      transcript.push(`${event.time} ${event.workload} #${event.revision} ${event.state} ${event.reason}`);
    } catch {
      transcript.push(`a record on ${subject} does not decode`);
    }
  }

  async function follow(): Promise<void> {
    connection = await connect({ servers: natsUrl, reconnect: false, ...login });
    try {
      if (ended.signal.aborted) return;
      const consumer = await jetstream(connection).consumers.get('MUSTER_HEALTH');
      const messages = await consumer.consume({ callback: record, abort_on_missing_resource: true });
      await Promise.race([connection.closed(), messages.closed()]);
      messages.stop();
    } finally {
      await connection.close();
    }
  }

  void (async () => {
    // The server may be down, or the stream not yet made.
    while (!ended.signal.aborted) await follow().catch(() => sleep(50));
  })();
  showOnFailure('health events', transcript);
  onCleanup(() => {
    ended.abort();
    void connection?.close();
  });
  return { events, totals };
}
