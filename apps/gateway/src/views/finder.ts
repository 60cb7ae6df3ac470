import { TraitIndex } from '@muster/domain/model';
import type { Table } from '@muster/platform/store';
import { indexedTraits, selectionOf, type Filter, type Traits } from '../filters.ts';

/** An index takes memory and slows each change, so it is made only once this many scans could have been spared. */
const SCANS_BEFORE_INDEXING = 4;

/** Narrows a table down for a filter, so that many watchers that begin together do not each read all of it. */
export class Finder<T> {
  #index: TraitIndex<T> | undefined;
  #scans = 0;

  /** `ignored` are the parts of a filter that `traitsOf` cannot tell. */
  constructor(
    private readonly table: Table<T>,
    private readonly traitsOf: (record: T) => Traits,
    private readonly ignored: readonly (keyof Filter)[] = [],
  ) {}

  /** The keys of all that match, and perhaps of others. */
  candidates(filter: Filter): Iterable<string> {
    const selection = selectionOf({ ...filter, ...Object.fromEntries(this.ignored.map((part) => [part, undefined])) });
    const { matchLabels = {}, matchExpressions = [] } = selection.selector ?? {};
    const isNarrow =
      [...Object.values(selection.fields ?? {}), ...Object.keys(matchLabels)].some(Boolean) ||
      matchExpressions.some(({ operator }) => operator === 'In' || operator === 'Exists');
    if (!isNarrow || ++this.#scans <= SCANS_BEFORE_INDEXING) return this.table.keys();
    this.#index ??= this.table.attach(new TraitIndex((record: T) => indexedTraits(this.traitsOf(record))));
    return this.#index.selected(selection);
  }
}
