import type { ComponentChildren, VNode } from 'preact';
import { figure } from '../words.ts';

/** Each look has a shape of its own as well as a colour. */
const SHAPES = {
  good: 'M8 1.75a6.25 6.25 0 1 0 .01 0M5.2 8.2l2 2 3.6-4',
  warn: 'M8 2l6.5 11.5h-13zM8 6.5v3M8 11.4v.1',
  poor: 'M8 1.75a6.25 6.25 0 1 0 .01 0M5.2 8h5.6',
  bad: 'M3.5 2.25h9l1.25 1.25v9l-1.25 1.25h-9l-1.25-1.25v-9zM5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4',
  busy: 'M8 1.75a6.25 6.25 0 1 0 .01 0M8 4.6V8l2.3 1.5',
  held: 'M5.5 3.5v9M10.5 3.5v9',
  unsure: 'M5.2 5.6a2.8 2.8 0 1 1 4.2 2.5C8.5 8.6 8 9 8 10M8 12.9v.1',
  idle: 'M8 4.5a3.5 3.5 0 1 0 .01 0',
};
export type Look = keyof typeof SHAPES;

/** In the order of a health bar. */
const STATE_LOOKS = new Map<string, Look>([
  ['healthy', 'good'],
  ['degraded', 'warn'],
  ['starting', 'busy'],
  ['unready', 'poor'],
  ['dead', 'bad'],
  ['unknown', 'unsure'],
  ['maintenance', 'held'],
]);
export const LISTED_STATES = [...STATE_LOOKS.keys()];

/** Of what a timeline tells of services, repairs and incidents. */
const OTHER_LOOKS: Partial<Record<string, Look>> = {
  down: 'bad',
  open: 'bad',
  failed: 'bad',
  up: 'good',
  recovered: 'good',
  replaced: 'good',
  started: 'busy',
  escalated: 'busy',
};

const lookOf = (state: string): Look => STATE_LOOKS.get(state) ?? OTHER_LOOKS[state] ?? 'idle';

export const Icon = ({ look }: { readonly look: Look }): VNode => (
  <svg class={`icon ${look}`} viewBox="0 0 16 16" aria-hidden="true">
    <path d={SHAPES[look]} />
  </svg>
);

export const Status = ({ look, children }: { readonly look: Look; readonly children: ComponentChildren }): VNode => (
  <span class={`status ${look}`}>
    <Icon look={look} />
    {children}
  </span>
);

export const State = ({ state }: { readonly state: string }): VNode => <Status look={lookOf(state)}>{state}</Status>;

export interface Share {
  readonly look: Look;
  readonly name: string;
  readonly size: number;
}

export const sharesOf = ({ states }: Readonly<{ states: Readonly<Record<string, number>> }>): Share[] =>
  LISTED_STATES.map((name) => ({ look: lookOf(name), name, size: states[name] ?? 0 }));

export function Bar({ shares }: { readonly shares: readonly Share[] }): VNode {
  const present = shares.filter(({ size }) => size > 0);
  const label = present.map(({ size, name }) => `${figure(size)} ${name}`).join(', ');
  return (
    <span class="bar" role="img" aria-label={label || 'none'} title={label}>
      {present.map(({ look, name, size }) => (
        <span key={name} class={look} style={{ flexGrow: size }} />
      ))}
    </span>
  );
}

export const Legend = ({
  shares,
  format = figure,
}: {
  readonly shares: readonly Share[];
  readonly format?: typeof figure;
}): VNode => (
  <span class="legend">
    {shares
      .filter(({ size }) => size > 0)
      .map(({ look, name, size }) => (
        <Status key={name} look={look}>
          {format(size)} {name}
        </Status>
      ))}
  </span>
);
