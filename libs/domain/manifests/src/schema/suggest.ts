import { distance } from 'fastest-levenshtein';

const plain = (word: string): string => word.toLowerCase().replace(/[-_\s]/g, '');
const sorted = (word: string): string => word.split('').sort().join('');

/** How far a slip of the fingers is from the word, or Infinity if it is no slip. */
function slip(typed: string, word: string): number {
  if (Math.abs(typed.length - word.length) > 2) return Infinity;
  const edits = distance(typed, word);
  // Two swapped letters are two edits, which would otherwise be too many for a short word.
  const allowed = word.length > 5 || sorted(typed) === sorted(word) ? 2 : 1;
  return edits <= allowed ? edits : Infinity;
}

/** The word that `typed` is a misspelling of, if any. */
export function misspeltWord(typed: string, words: readonly string[]): string | undefined {
  const text = plain(typed);
  const slips = words.map((word) => slip(text, plain(word)));
  const least = Math.min(...slips);
  return least === Infinity ? undefined : words[slips.indexOf(least)];
}

/** Like `misspeltWord`, but also takes the start of a word for all of it: `period` for `periodSeconds`. */
export function intendedWord(typed: string, words: readonly string[]): string | undefined {
  const start = plain(typed);
  return misspeltWord(typed, words) ?? words.find((word) => start.length >= 3 && plain(word).startsWith(start));
}
