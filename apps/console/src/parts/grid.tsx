import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

const ROW_HEIGHT = 34;
/** Rows drawn beyond each edge, so that scrolling shows no gap. */
const SPARE_ROWS = 12;

export interface Column<T> {
  readonly title: string;
  /** A track of a CSS grid. */
  readonly width: string;
  readonly class?: string;
  cell(item: T): ComponentChildren;
}

interface Props<T> {
  readonly label: string;
  /** The first is the row's link. */
  readonly columns: readonly Column<T>[];
  readonly items: readonly T[];
  readonly keyOf: (item: T) => string;
  readonly linkOf: (item: T) => string;
}

/** A table that draws only the rows in sight. It is one stop for the Tab key; arrows move in it, and Enter opens. */
export function Grid<T>({ label, columns, items, keyOf, linkOf }: Props<T>): VNode {
  const scroller = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  const [fitting, setFitting] = useState(0);
  // By key, since rows come and go above it.
  const [chosen, setChosen] = useState<string>();

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return undefined;
    const measure = (): void => setFitting(Math.floor(element.clientHeight / ROW_HEIGHT) - 1);
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);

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
    if (event.key === 'Enter' && item !== undefined) location.hash = linkOf(item);
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: fitting, PageUp: -fitting, Home: -Infinity, End: Infinity };
    const step = new Map(Object.entries(steps)).get(event.key);
    if (step === undefined) return;
    event.preventDefault();
    choose(place + step);
  }

  const first = Math.max(0, Math.min(top, items.length - fitting) - SPARE_ROWS);
  const shown = items.slice(first, first + fitting + 2 * SPARE_ROWS);
  const rowStyle = { gridTemplateColumns: columns.map(({ width }) => width).join(' '), height: `${ROW_HEIGHT}px` };
  return (
    <div
      ref={scroller}
      class="grid"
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
            onClick={({ target }) => {
              const isLink = target instanceof Element && target.closest('a') !== null;
              if (!isLink && getSelection()?.isCollapsed !== false) location.hash = linkOf(item);
            }}
          >
            {columns.map((column, place) => {
              const content = column.cell(item);
              return (
                <span
                  key={column.title}
                  role="gridcell"
                  class={column.class}
                  title={typeof content === 'string' ? content : undefined}
                >
                  {place === 0 ? (
                    <a href={linkOf(item)} tabIndex={-1}>
                      {content}
                    </a>
                  ) : (
                    content
                  )}
                </span>
              );
            })}
          </div>
        ))}
      </div>
    </div>
  );
}
