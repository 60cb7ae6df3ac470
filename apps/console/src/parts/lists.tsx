import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { figure } from '../words.ts';
import { Moment } from './page.tsx';

interface Props<T> {
  readonly items: readonly T[];
  /** How many are drawn at first. */
  readonly first: number;
  readonly children: (item: T) => VNode;
}

/** A list that may be long: it draws the first, and more on request. */
export function Some<T>({ items, first, children }: Props<T>): VNode {
  const [most, setMost] = useState(first);
  return (
    <>
      {items.slice(0, most).map(children)}
      {items.length > most && (
        <button class="more" onClick={() => setMost(most + 100)}>
          Show more of the other {figure(items.length - most)}
        </button>
      )}
    </>
  );
}

export type Happening = Readonly<{ time: string; status?: ComponentChildren; text: ComponentChildren }>;

/** `entries` are oldest first, and shown newest first. */
export const Timeline = ({
  entries,
  first = 15,
}: {
  readonly entries: readonly Happening[];
  readonly first?: number;
}): VNode => (
  <div class="timeline" role="list">
    <Some items={[...entries.entries()].reverse()} first={first}>
      {([place, { time, status, text }]) => (
        <div key={place} role="listitem">
          <Moment time={time} />
          {status}
          <span class="what">{text}</span>
        </div>
      )}
    </Some>
  </div>
);
