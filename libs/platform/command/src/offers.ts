import type { Argument, Option } from 'commander';

const offers = new WeakMap<Option | Argument, readonly string[]>();

/** Gives the shell words to suggest for a flag or an argument. Unlike commander's choices, they refuse no other. */
export function offer<Slot extends Option | Argument>(slot: Slot, words: readonly string[]): Slot {
  offers.set(slot, words);
  return slot;
}

export const offeredFor = (slot: Option | Argument): readonly string[] => offers.get(slot) ?? slot.argChoices ?? [];
