import { HealthEvent } from '@muster/contracts';
import { expect, it } from 'vitest';
import { FleetStream } from './fleet-stream.ts';

const frame = (event, id, data = {}) => `event: ${event}\nid: ${id}\ndata: ${JSON.stringify(data)}\n\n`;
const health = (workload, id = 'none') => frame('health', id, HealthEvent.create({ workload, state: 'healthy' }));

it('resumes from its cursor, and shows the old fleet until a new snapshot is whole', async () => {
  const connections = [
    health('a') + frame('synced', '1') + health('b', '2'),
    frame('reset', 'none') + health('half'),
    health('c') + frame('synced', '9'),
  ];
  const seen = [];
  const scope = new AbortController();
  const open = async (path) => {
    seen.push([
      path,
      feed.fleet?.find({ words: '', state: '', namespace: '', service: '' }).map((row) => row.workload),
    ]);
    if (connections.length === 0) scope.abort();
    return new Response(connections.shift());
  };
  const feed = new FleetStream({ open }, () => undefined);
  await feed.follow(scope.signal);
  expect(seen).toEqual([
    ['v1/events?cursor=', undefined],
    ['v1/events?cursor=2', ['a', 'b']],
    ['v1/events?cursor=', ['a', 'b']],
    ['v1/events?cursor=9', ['c']],
  ]);
});
