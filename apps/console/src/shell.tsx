import { SECOND } from '@muster/contracts/core';
import type { Staleness } from '@muster/sdk/client/types';
import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { FleetStream } from './data/fleet-stream.ts';
import { useReading, type Reading } from './data/reading.ts';
import { useSession } from './data/session.ts';
import type { List, Overview } from './data/shapes.ts';
import { whileVisible } from './data/visibility.ts';
import { hrefOf, usePlace, type Place } from './location.ts';
import { BrakeNotices } from './parts/brake.tsx';
import { Notice, Page, Placeholder } from './parts/page.tsx';
import { Status, type Look } from './parts/status.tsx';
import { ThemeButton } from './parts/theme.tsx';
import { Maintenances } from './views/maintenances.tsx';
import { Meshes } from './views/meshes.tsx';
import { Policies } from './views/policies.tsx';
import { RepairPage } from './views/repair.tsx';
import { Repairs } from './views/repairs.tsx';
import { Services } from './views/services.tsx';
import { WorkloadPage } from './views/workload.tsx';
import { Workloads } from './views/workloads.tsx';
import { capitalise, figure, sentence } from './words.ts';

const SECTIONS = ['services', 'workloads', 'meshes', 'policies', 'repairs', 'maintenance'];

export function Shell({ onSignOut }: { readonly onSignOut: () => void }): VNode {
  const { api, caller } = useSession();
  const place = usePlace();
  const feed = useFeed();
  const overview = useReading<Overview>('v1/repairs');
  // A gateway that has lost NATS keeps its streams open, and only this tells.
  const isStale = (useReading('healthz/ready').error?.status ?? 0) >= 500;
  const lapses =
    useReading<List<Staleness>>('v1/stale').value?.items.filter(({ service }) => service !== 'gateway') ?? [];
  const [section = 'services'] = place.path;
  const address = place.path.join('/');
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => main.current?.focus(), [address]);

  const tallies: Partial<Record<string, number>> = {
    services: feed.fleet?.services.size,
    workloads: feed.fleet?.totals.total,
    repairs: overview.value?.active.length,
  };
  const [look, word] = connectionOf(feed, isStale || lapses.length > 0);
  return (
    <div class="shell">
      <header>
        <a class="brand" href={hrefOf([])}>
          <img src="console/icon.svg" alt="" /> Muster
        </a>
        <nav aria-label="Sections">
          {SECTIONS.map((name) => (
            <a key={name} href={hrefOf([name])} aria-current={name === section ? 'page' : undefined}>
              {capitalise(name)}
              {(tallies[name] ?? 0) > 0 && <span class="tally">{figure(tallies[name] ?? 0)}</span>}
            </a>
          ))}
        </nav>
        <span role="status">
          <Status look={look}>{word}</Status>
        </span>
        <ThemeButton />
        {api.token !== undefined && (
          <>
            <span class="faint" title={`${caller.name}, in ${caller.namespaces.join(', ') || 'all namespaces'}`}>
              {caller.role}
            </span>
            <button onClick={onSignOut}>Sign out</button>
          </>
        )}
      </header>
      {feed.outage ? (
        <Notice look="bad" title="Disconnected.">
          {sentence(feed.outage.reason)} Trying again.
          {feed.fleet && ` This is what was known at ${new Date(feed.outage.since).toLocaleTimeString()}.`}
        </Notice>
      ) : (
        isStale && (
          <Notice look="warn" title="The gateway is not following the store.">
            This is what it last knew. Check that NATS is running.
          </Notice>
        )
      )}
      {lapses.map(({ message, since }) => (
        <Notice key={message} look="warn" title="Out of date.">
          {message.replace(since, new Date(since).toLocaleString())}.
        </Notice>
      ))}
      {overview.value && <BrakeNotices {...overview.value} />}
      <main key={address} ref={main} tabIndex={-1}>
        {viewOf(place, feed, overview)}
      </main>
    </div>
  );
}

/** Draws the shell, and so the view, after changes and each second, which keeps every age on the page current. */
function useFeed(): FleetStream {
  const { api } = useSession();
  const [, setDrawn] = useState(0);
  const draw = (): void => setDrawn((times) => times + 1);
  const feed = useMemo(() => new FleetStream(api, draw), [api]);
  useEffect(() => {
    const timer = setInterval(draw, SECOND);
    const stop = whileVisible((signal) => feed.follow(signal));
    return () => {
      clearInterval(timer);
      stop();
    };
  }, [feed]);
  return feed;
}

function connectionOf({ outage, isLive }: FleetStream, isStale: boolean): [Look, string] {
  if (outage) return ['bad', 'Offline'];
  if (isStale) return ['warn', 'Stale'];
  return isLive ? ['good', 'Live'] : ['busy', 'Syncing'];
}

function viewOf({ path, query }: Place, feed: FleetStream, overview: Reading<Overview>): VNode {
  const [section = 'services', namespace = '', name = ''] = path;
  const words = query.get('q') ?? '';
  switch (path.length === 3 ? `${section}/one` : path.length > 1 ? '' : section) {
    case 'services':
      return <Services feed={feed} words={words} />;
    case 'workloads':
      return <Workloads feed={feed} query={query} />;
    case 'workloads/one':
      return <WorkloadPage namespace={namespace} name={name} row={feed.fleet?.get(namespace, name)} />;
    case 'meshes':
      return <Meshes />;
    case 'policies':
      return <Policies words={words} />;
    case 'repairs':
      return <Repairs words={words} overview={overview.value} />;
    case 'repairs/one':
      return <RepairPage namespace={namespace} name={name} />;
    case 'maintenance':
      return <Maintenances />;
    default:
      return (
        <Page title="Not found">
          <Placeholder title="There is no such view">
            <a href={hrefOf([])}>Go to the services</a>
          </Placeholder>
        </Page>
      );
  }
}
