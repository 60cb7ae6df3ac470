import { PROJECTION_BATCH } from '@muster/contracts';

/** What every NATS server that Muster sets up has. Only `sync_interval` is needed for safety; the rest is for speed. */
export const natsSettings = (sync: 'always' | 'default' = 'always'): object => ({
  jetstream: {
    ...(sync === 'always' && { sync_interval: 'always' }),
    limits: { batch: { max_msgs: PROJECTION_BATCH } },
  },
  // The cache holds 1,024 subjects, and a fleet has several for each agent and workload.
  no_sublist_cache: true,
});
