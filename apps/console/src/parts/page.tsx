import { formatTime, SECOND } from '@muster/contracts/core';
import { Fragment, type ComponentChildren, type VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { now } from '../data/clock.ts';
import type { FleetFeed } from '../data/following.ts';
import type { Reading } from '../data/reading.ts';
import { refine } from '../location.ts';
import { moment, roughly, sentence } from '../words.ts';
import { Icon, type Look } from './status.tsx';

interface Titled {
  readonly title: string;
  /** Where the title leads. */
  readonly href?: string;
  /** These follow the title; the note is faint. */
  readonly note?: string;
  readonly aside?: ComponentChildren;
  readonly tools?: ComponentChildren;
  readonly children?: ComponentChildren;
}

const Heading = ({
  level: Title,
  title,
  href,
  note,
  aside,
  tools,
}: Titled & { readonly level: 'h1' | 'h2' }): VNode => (
  <div class="heading">
    <Title>{href ? <a href={href}>{title}</a> : title}</Title>
    {note && <span class="faint">{note}</span>}
    {aside}
    <div class="tools">{tools}</div>
  </div>
);

export function Page({ children, ...heading }: Titled): VNode {
  useLayoutEffect(() => void (document.title = `${heading.title} · Muster`), [heading.title]);
  return (
    <>
      <Heading level="h1" {...heading} />
      {children}
    </>
  );
}

export const Card = ({ children, ...heading }: Titled): VNode => (
  <section class="card" aria-label={heading.title}>
    <Heading level="h2" {...heading} />
    {children}
  </section>
);

export const Notice = ({ look, title, tools, children }: Titled & { readonly look: Look }): VNode => (
  <div class={`notice ${look}`} role="alert">
    <Icon look={look} />
    <p>
      <strong>{title}</strong> {children}
    </p>
    {tools}
  </div>
);

export const Placeholder = ({ title, children }: Titled): VNode => (
  <div class="placeholder">
    <strong>{title}</strong>
    <p>{children}</p>
  </div>
);

/** Stands in for a reading that has no value. */
export const Awaited = ({ reading: { error } }: { readonly reading: Reading<unknown> }): VNode =>
  error ? (
    <Placeholder title={error.status === 404 ? 'Not found' : 'This cannot be loaded'}>
      {sentence(error.message)}
    </Placeholder>
  ) : (
    <Placeholder title="Loading…" />
  );

type FeedState = Pick<FleetFeed, 'isLive' | 'outage' | 'heardAt'>;

/** Around what comes from a stream, which can fail while other requests are answered. */
export const Followed = ({
  feed,
  children,
}: {
  readonly feed: FeedState;
  readonly children: ComponentChildren;
}): VNode => (
  <div class={feed.isLive ? 'followed' : 'followed stale'}>
    {feed.outage !== undefined && (
      <Notice look="bad" title="This view is not following changes.">
        {sentence(feed.outage)} <LastContact at={feed.heardAt} />
      </Notice>
    )}
    {children}
  </div>
);

export const LastContact = ({ at }: { readonly at: number | undefined }): VNode | null =>
  at === undefined ? null : (
    <>
      This is what was known at <Moment time={formatTime(at)} />.
    </>
  );

export const Moment = ({ time }: { readonly time: string | undefined }): VNode | null =>
  time ? <time dateTime={time}>{moment(time)}</time> : null;

export const Tag = ({ children }: { readonly children: ComponentChildren }): VNode => (
  <span class="tag">{children}</span>
);

export const DryRun = ({ dryRun }: { readonly dryRun?: boolean }): VNode | null =>
  dryRun ? (
    <>
      {' '}
      <Tag>dry run</Tag>
    </>
  ) : null;

export const NoMatch = (): VNode => <Placeholder title="Nothing matches">Try fewer words or filters.</Placeholder>;

/** Leaves out those without a value. */
export const Facts = ({ facts }: { readonly facts: Readonly<Record<string, ComponentChildren>> }): VNode => (
  <dl class="facts">
    {Object.entries(facts)
      .filter(([, value]) => Boolean(value))
      .map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
  </dl>
);

export const chips = (texts: readonly string[]): VNode | undefined =>
  texts.length === 0 ? undefined : (
    <span class="chips">
      {texts.map((text) => (
        <code key={text}>{text}</code>
      ))}
    </span>
  );

/** The gateway's clock is known only to the second. */
export const isAhead = (time: string): boolean => Date.parse(time) > now() + 2 * SECOND;

export function When({ time = '' }: { readonly time: string | undefined }): VNode | null {
  if (time === '') return null;
  const ahead = Date.parse(time) - now();
  const words = isAhead(time) ? `in ${roughly(ahead)}` : ahead > 0 ? 'now' : `${roughly(-ahead)} ago`;
  return (
    <time dateTime={time} title={moment(time)}>
      {words}
    </time>
  );
}

/** Keeps its words in the URL. `/` leads here, and the down arrow on to the table. */
export function SearchBox({ words, label }: { readonly words: string; readonly label: string }): VNode {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent): void {
      if (event.key !== '/' || document.activeElement?.closest('input, dialog')) return;
      event.preventDefault();
      input.current?.focus();
    }
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
  return (
    <span class="search">
      <input
        ref={input}
        type="search"
        aria-label={label}
        aria-keyshortcuts="/"
        placeholder={label}
        spellcheck={false}
        value={words}
        onInput={({ currentTarget }) => refine({ q: currentTarget.value })}
        onKeyDown={(event) => {
          if (event.key !== 'ArrowDown') return;
          event.preventDefault();
          document.querySelector<HTMLElement>('[role=grid]')?.focus();
        }}
      />
      {words === '' && <kbd aria-hidden="true">/</kbd>}
    </span>
  );
}
