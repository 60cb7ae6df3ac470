import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { matcherOf } from '../data/search.ts';

const ROW_HEIGHT = 34;
/** Rows drawn beyond each edge, so that scrolling shows no gap. */
const SPARE_ROWS = 12;
const NARROW_PX = 700;

export interface Column<T> {
  readonly title: string;
  /** A track of a CSS grid. */
  readonly width: string;
  /** Its track on a phone. Without one it is left out there. */
  readonly narrow?: string;
  readonly class?: string;
  /** What it shows, and what a search finds it by. */
  text(item: T): string;
  /** Draws it as more than that text. */
  cell?(item: T): ComponentChildren;
}

/** The items whose rows show all the words. */
export function search<T>(
  items: readonly T[],
  columns: readonly Column<T>[],
  words: string,
  labelsOf?: (item: T) => Readonly<Record<string, string>>,
): T[] {
  const matches = matcherOf(words);
  const textOf = (item: T): string =>
    columns
      .map((column) => column.text(item))
      .join(' ')
      .toLowerCase();
  return items.filter((item) => words === '' || matches(textOf(item), labelsOf?.(item)));
}

/** Where each table was left, by its address, so that going back finds the place again. */
const places = new Map<string, Readonly<{ scrollTop: number; chosen: string | undefined }>>();

interface Props<T> {
  readonly label: string;
  /** The first is the row's link. */
  readonly columns: readonly Column<T>[];
  readonly items: readonly T[];
  readonly keyOf: (item: T) => string;
  readonly linkOf: (item: T) => string;
  /** It is as high as its rows, up to so many, and does not fill the page. */
  readonly mostRows?: number;
}

/** Pods of one Deployment differ just before the first dot, so a name that is too long loses its end, and then its start. */
function Name({ name }: { readonly name: string }): VNode {
  const [, host = '', domain = ''] = /^([^.]*)(.*)$/.exec(name) ?? [];
  return (
    <>
      <span class="host">
        <bdi>{host}</bdi>
      </span>
      {domain && <span class="domain">{domain}</span>}
    </>
  );
}

/** A table that draws only the rows in sight. It is one stop for the Tab key; arrows move in it, and Enter opens. */
export function Grid<T>({ label, columns: all, items, keyOf, linkOf, mostRows }: Props<T>): VNode {
  const scroller = useRef<HTMLDivElement>(null);
  const [address] = useState(location.hash);
  const [top, setTop] = useState(0);
  const [isNarrow, setNarrow] = useState(false);
  const [fitting, setFitting] = useState(0);
  // By key, since rows come and go above it.
  const [chosen, setChosen] = useState(places.get(address)?.chosen);
  const columns = isNarrow ? all.filter(({ narrow }) => narrow !== undefined) : all;

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return undefined;
    const measure = (): void => {
      setFitting(Math.floor(element.clientHeight / ROW_HEIGHT) - 1);
      setNarrow(element.clientWidth < NARROW_PX);
    };
    element.scrollTop = places.get(address)?.scrollTop ?? 0;
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);

  function open(item: T): void {
    places.set(address, { scrollTop: scroller.current?.scrollTop ?? 0, chosen: keyOf(item) });
    location.hash = linkOf(item);
  }

  const placeOfChosen = (): number => (chosen === undefined ? -1 : items.findIndex((item) => keyOf(item) === chosen));

  function choose(wanted: number): void {
    const place = Math.max(0, Math.min(items.length - 1, wanted));
    const [item, element] = [items[place], scroller.current];
    if (item === undefined || !element) return;
    setChosen(keyOf(item));
    const least = (place + 2) * ROW_HEIGHT - element.clientHeight;
    element.scrollTop = Math.max(least, Math.min(place * ROW_HEIGHT, element.scrollTop));
  }

  function onKey(event: KeyboardEvent): void {
    const place = placeOfChosen();
    const item = items[place];
    if (event.key === 'Enter' && item !== undefined) open(item);
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: fitting, PageUp: -fitting, Home: -Infinity, End: Infinity };
    const step = new Map(Object.entries(steps)).get(event.key);
    if (step === undefined) return;
    event.preventDefault();
    choose(place + step);
  }

  const first = Math.max(0, Math.min(top, items.length - fitting) - SPARE_ROWS);
  const shown = items.slice(first, first + fitting + 2 * SPARE_ROWS);
  const rowStyle = {
    gridTemplateColumns: columns.map(({ width, narrow }) => (isNarrow ? narrow : width)).join(' '),
    height: `${ROW_HEIGHT}px`,
  };
  return (
    <div
      ref={scroller}
      class={mostRows ? 'grid fitted' : 'grid'}
      style={mostRows ? { height: `${(Math.min(mostRows, items.length) + 1) * ROW_HEIGHT + 2}px` } : undefined}
      role="grid"
      tabIndex={0}
      aria-label={label}
      aria-rowcount={items.length + 1}
      aria-activedescendant={shown.some((item) => keyOf(item) === chosen) ? 'chosen-row' : undefined}
      onScroll={({ currentTarget }) => setTop(Math.floor(currentTarget.scrollTop / ROW_HEIGHT))}
      onFocus={({ currentTarget }) => currentTarget.matches(':focus-visible') && placeOfChosen() < 0 && choose(top)}
      onKeyDown={onKey}
    >
      <div role="row" class="titles" aria-rowindex={1} style={rowStyle}>
        {columns.map(({ title }) => (
          <span key={title} role="columnheader">
            {title}
          </span>
        ))}
      </div>
      <div role="rowgroup" style={{ height: `${items.length * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` }}>
        {shown.map((item, index) => (
          <div
            key={keyOf(item)}
            id={keyOf(item) === chosen ? 'chosen-row' : undefined}
            role="row"
            aria-rowindex={first + index + 2}
            style={rowStyle}
            onClick={({ ctrlKey, metaKey, shiftKey }) => {
              if (!ctrlKey && !metaKey && !shiftKey && getSelection()?.isCollapsed !== false) open(item);
            }}
          >
            {columns.map((column, place) => (
              <span
                key={column.title}
                role="gridcell"
                class={place === 0 ? 'name' : column.class}
                title={column.text(item)}
              >
                {place === 0 ? (
                  <a href={linkOf(item)} tabIndex={-1}>
                    <Name name={column.text(item)} />
                  </a>
                ) : (
                  (column.cell?.(item) ?? column.text(item))
                )}
              </span>
            ))}
          </div>
        ))}
      </div>
    </div>
  );
}
