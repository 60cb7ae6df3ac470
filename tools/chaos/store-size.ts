import { streams, type StreamDefinition } from '@muster/contracts';
import type { NatsCluster } from '@muster/testing/lab';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';

/** Each stream's size, and its longest history beside the most that it may keep. */
export async function describeStore({ url }: NatsCluster): Promise<string> {
  const connection = await connect({ servers: url.split(',') });
  try {
    const manager = await jetstreamManager(connection, { checkAPI: false });
    const describe = async ([title, { name, history }]: [string, StreamDefinition]): Promise<string> => {
      const { bytes, subjects = {} } = (await manager.streams.info(name, { subjects_filter: '>' })).state;
      return `${title} ${(bytes / 1e6).toFixed(1)} MB (history ${Math.max(0, ...Object.values(subjects))} of ${history})`;
    };
    return (await Promise.all(Object.entries(streams).map(describe))).join(', ');
  } finally {
    await connection.close();
  }
}
