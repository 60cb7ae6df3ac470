import type { History } from '../history.ts';

/** One occasion on which a promise was put to the test. */
export interface Trial {
  readonly at: number;
  /** How it was broken, if it was. */
  readonly breach?: string;
}

/** `slackMs` is added to each limit on how long Muster may take. */
export type Rule = (history: History, slackMs: number) => Iterable<Trial>;

export const trial = (at: number, isKept: boolean, breach: string): Trial => (isKept ? { at } : { at, breach });
