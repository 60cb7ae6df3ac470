import { useEffect, useState } from 'preact/hooks';
import { withQuery } from './data/api.ts';

/** The view is named after the `#`, so the gateway needs one page for all of them. */
export interface Place {
  readonly path: readonly string[];
  readonly query: URLSearchParams;
}

type Query = Readonly<Record<string, string>>;

export const hrefOf = (path: readonly string[], query: Query = {}): string => withQuery(`#/${path.join('/')}`, query);

function here(): Place {
  const [, path = '', query = ''] = /^#?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { path: path.split('/').filter(Boolean), query: new URLSearchParams(query) };
}

/** Changes the view's filters without adding to the browser's history. */
export function refine(changes: Query): void {
  const { path, query } = here();
  history.replaceState(null, '', hrefOf(path, { ...Object.fromEntries(query), ...changes }));
  dispatchEvent(new HashChangeEvent('hashchange'));
}

export function usePlace(): Place {
  const [place, setPlace] = useState(here);
  useEffect(() => {
    const update = (): void => setPlace(here());
    addEventListener('hashchange', update);
    update();
    return () => removeEventListener('hashchange', update);
  }, []);
  return place;
}
