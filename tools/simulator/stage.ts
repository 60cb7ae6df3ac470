import type { Scope } from '@muster/platform/runtime';
import type { Dice } from '../chaos/dice.ts';
import type { Note } from '../chaos/history.ts';
import type { Network } from './os/network.ts';

/** What all parts of a run share. */
export interface Stage {
  /** Of the process that plays the run. */
  readonly scope: Scope;
  readonly network: Network;
  readonly dice: Dice;
  readonly note: Note;
  /** Takes every line of the programs' logs, if they are wanted. */
  readonly log: ((program: string, line: string) => void) | undefined;
  /** Ends the run as failed. */
  readonly abort: (error: unknown) => void;
}
