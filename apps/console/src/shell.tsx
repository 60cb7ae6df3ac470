import { SECOND } from '@muster/contracts/core';
import type { Staleness } from '@muster/sdk/client/types';
import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { now } from './data/clock.ts';
import { useReading, type Reading } from './data/reading.ts';
import { mayWrite, useSession } from './data/session.ts';
import type { List, Overview } from './data/shapes.ts';
import { hrefOf, usePlace } from './location.ts';
import { Dialogs } from './parts/action.tsx';
import { BrakeNotices } from './parts/brake.tsx';
import { LastContact, Notice } from './parts/page.tsx';
import { Status } from './parts/status.tsx';
import { ThemeButton } from './parts/theme.tsx';
import { SECTIONS, View } from './views/index.tsx';
import { capitalise, sentence } from './words.ts';

/** A gateway that hangs gives no error for a long time. */
const LONGEST_SILENCE_MS = 8 * SECOND;

const LOOKS = { Live: 'good', Syncing: 'busy', Stale: 'warn', Offline: 'bad' } as const;

function freshnessOf({ value, error, at = 0 }: Reading<List<Staleness>>): keyof typeof LOOKS {
  if (error) return 'Offline';
  if (!value || now() - at > LONGEST_SILENCE_MS) return 'Syncing';
  return value.items.length > 0 ? 'Stale' : 'Live';
}

export function Shell({ onSignOut }: { readonly onSignOut: () => void }): VNode {
  const { api, caller } = useSession();
  const place = usePlace();
  const overview = useReading<Overview>('v1/repairs');
  const staleness = useReading<List<Staleness>>('v1/stale');
  const freshness = freshnessOf(staleness);
  const [section = 'incidents'] = place.path;
  const address = place.path.join('/');
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => main.current?.focus(), [address]);
  useEachSecond();

  return (
    <Dialogs>
      <div class={freshness === 'Live' ? 'shell' : `shell stale ${freshness.toLowerCase()}`}>
        <header>
          <a class="brand" href={hrefOf([])}>
            <img src="console/icon.svg" alt="" /> Muster
          </a>
          <nav aria-label="Sections">
            {SECTIONS.filter((name) => name !== 'audit' || mayWrite(caller)).map((name) => (
              <a key={name} href={hrefOf([name])} aria-current={name === section ? 'page' : undefined}>
                {capitalise(name)}
              </a>
            ))}
          </nav>
          <span role="status">
            <Status look={LOOKS[freshness]}>{freshness}</Status>
          </span>
          <ThemeButton />
          {api.token !== undefined && (
            <>
              <span
                class="faint caller"
                title={`${caller.name}, in ${caller.namespaces.join(', ') || 'all namespaces'}`}
              >
                {[caller.description, caller.role].filter(Boolean).join(' · ')}
              </span>
              <button onClick={onSignOut}>Sign out</button>
            </>
          )}
        </header>
        {staleness.error && (
          <Notice look="bad" title="Disconnected.">
            {sentence(staleness.error.message)} Trying again. <LastContact at={staleness.at} />
          </Notice>
        )}
        {staleness.value?.items.map(({ service, message }) => (
          <Notice key={message} look="warn" title="Out of date.">
            {sentence(message)} {service === 'gateway' && 'Check that NATS is running.'}
          </Notice>
        ))}
        {overview.value && <BrakeNotices {...overview.value} />}
        <main key={address} ref={main} tabIndex={-1}>
          <View place={place} overview={overview.value} />
        </main>
      </div>
    </Dialogs>
  );
}

/** Draws the shell, and so the view, which keeps every age on the page current. */
function useEachSecond(): void {
  const [, setDrawn] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setDrawn((times) => times + 1), SECOND);
    return () => clearInterval(timer);
  }, []);
}
