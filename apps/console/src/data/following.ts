import type { HealthEvent, ServiceHealth } from '@muster/contracts';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Api } from './api.ts';
import { Feed, type Model } from './feed.ts';
import { Fleet } from './fleet.ts';
import { Services } from './services.ts';
import { useSession } from './session.ts';
import { whileVisible } from './visibility.ts';

export type FleetFeed = Feed<HealthEvent, Fleet>;
export type ServicesFeed = Feed<ServiceHealth, Services>;

/** A whole fleet takes seconds to load, so its feed is kept, and resumes when its view is opened again. */
const wholeFleets = new WeakMap<Api, FleetFeed>();

/** Follows the feed while the caller is in sight, and draws that after changes. A view has one at most. */
function useFollowed<Item, Kept extends Model<Item>>(feed: Feed<Item, Kept>): Feed<Item, Kept> {
  const [, setDrawn] = useState(0);
  useEffect(() => {
    feed.onChange = () => setDrawn((times) => times + 1);
    return whileVisible((signal) => feed.follow(signal));
  }, [feed]);
  return feed;
}

const openFleet = (api: Api, query: Readonly<Record<string, string>>): FleetFeed =>
  new Feed(api, { path: 'v1/events', query, create: () => new Fleet() });

export function useWholeFleet(): FleetFeed {
  const { api } = useSession();
  const feed = wholeFleets.get(api) ?? openFleet(api, {});
  wholeFleets.set(api, feed);
  return useFollowed(feed);
}

export function useFleet(namespace: string, by: 'service' | 'workload', name: string): FleetFeed {
  const { api } = useSession();
  return useFollowed(useMemo(() => openFleet(api, { namespace, [by]: name }), [api, namespace, by, name]));
}

export function useServices(): ServicesFeed {
  const { api } = useSession();
  const source = { path: 'v1/services', query: { watch: 'true' }, create: () => new Services() };
  return useFollowed(useMemo(() => new Feed<ServiceHealth, Services>(api, source), [api]));
}
