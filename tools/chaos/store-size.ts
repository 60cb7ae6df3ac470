import type { NatsCluster } from '@muster/testing/lab';
import { jetstreamManager, type StreamInfo } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';

/** Each stream's size, and its longest history beside the most that it may keep. */
export async function describeStore({ url }: NatsCluster): Promise<string> {
  const connection = await connect({ servers: url.split(',') });
  try {
    const manager = await jetstreamManager(connection, { checkAPI: false });
    const describe = async ({ config }: StreamInfo): Promise<string> => {
      const { name, max_msgs_per_subject: most } = config;
      const { bytes, subjects = {} } = (await manager.streams.info(name, { subjects_filter: '>' })).state;
      const history = most > 0 ? ` (history ${Math.max(0, ...Object.values(subjects))} of ${most})` : '';
      return `${name} ${(bytes / 1e6).toFixed(1)} MB${history}`;
    };
    return (await Promise.all((await manager.streams.list().next()).map(describe))).join(', ');
  } finally {
    await connection.close();
  }
}
