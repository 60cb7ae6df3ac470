import { HealthEvent } from '@muster/contracts';
import { expect, it } from 'vitest';
import { Feed } from './feed.ts';
import { Fleet } from './fleet.ts';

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
      feed.model?.find({ words: '', selector: '', state: '', namespace: '', service: '' }).map((row) => row.workload),
    ]);
    if (connections.length === 0) scope.abort();
    return new Response(connections.shift());
  };
  const feed = new Feed({ open }, { path: 'v1/events', query: {}, create: () => new Fleet() });
  await feed.follow(scope.signal);
  expect(seen).toEqual([
    ['v1/events', undefined],
    ['v1/events?cursor=2', ['a', 'b']],
    ['v1/events', ['a', 'b']],
    ['v1/events?cursor=9', ['c']],
  ]);
});
