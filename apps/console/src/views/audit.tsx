import type { AuditEntry, Page as Entries } from '@muster/sdk/client/types';
import type { VNode } from 'preact';
import { withQuery } from '../data/api.ts';
import { useReading } from '../data/reading.ts';
import { matcherOf } from '../data/search.ts';
import { refine } from '../location.ts';
import { Timeline } from '../parts/lists.tsx';
import { Awaited, NoMatch, Notice, Page, Placeholder, SearchBox } from '../parts/page.tsx';
import { withLocalTimes } from '../words.ts';

const PERIODS = { '24h': 'A day', '7d': 'A week', '90d': '90 days' };

export function Audit({ query }: { readonly query: URLSearchParams }): VNode {
  const [words, since] = [query.get('q') ?? '', query.get('since') ?? '24h'];
  const reading = useReading<Entries<AuditEntry>>(withQuery('v1/audit', { since }), { poll: since === '24h' });
  const { items, next } = reading.value ?? {};
  const matches = matcherOf(words);
  const found = items?.filter(({ caller, description, namespace, change }) =>
    matches([caller, description, namespace, change].join(' ').toLowerCase()),
  );
  const entries = found?.map(({ time, caller, description, namespace, change }) => ({
    time,
    status: <strong title={caller}>{description || caller}</strong>,
    text: (
      <>
        {withLocalTimes(change)} <span class="faint">{namespace && `in ${namespace}`}</span>
      </>
    ),
  }));
  return (
    <Page
      title="Audit"
      note="Who changed what through the gateway."
      tools={<SearchBox words={words} label="Search changes" />}
    >
      <div class="filters" role="group" aria-label="Period">
        {Object.entries(PERIODS).map(([period, name]) => (
          <button key={period} aria-pressed={period === since} onClick={() => refine({ since: period })}>
            {name}
          </button>
        ))}
      </div>
      {next && (
        <Notice
          look="warn"
          title="These are only the oldest."
          tools={<button onClick={() => refine({ since: next })}>Show later ones</button>}
        />
      )}
      {!entries ? (
        <Awaited reading={reading} />
      ) : items?.length === 0 ? (
        <Placeholder title="Nothing was changed" />
      ) : entries.length === 0 ? (
        <NoMatch />
      ) : (
        <div class="card">
          <Timeline entries={entries} first={100} />
        </div>
      )}
    </Page>
  );
}
