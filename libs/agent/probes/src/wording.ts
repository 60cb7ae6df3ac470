import { SECOND } from '@muster/contracts/core';

/** The least time between two changes of a message under one status. */
export const REVIEW_EVERY_MS = 10 * SECOND;
/** How many changes in a row are told that may be mere noise. */
const GUESSES = 3;

/** The message that has been told for a check, and what its runs have said since the last review. */
export interface Wording {
  readonly told: string;
  readonly latest: string;
  /** The words that all those runs share. */
  readonly lasting: readonly string[];
  readonly isSteady: boolean;
  readonly guesses: number;
}

/** A time, a UUID and an address are one word each, and so is a status or an exit code with its name. */
const wordsOf = (message: string): string[] =>
  message.match(/^(?:HTTP|exit code) \d+|[\p{L}\p{N}]+(?:[-+.:/_][\p{L}\p{N}]+)*/gu) ?? [];

/** Whether a word cannot be a counter or a time, and is unlikely to be an id. */
const isPlain = (word: string): boolean => word.includes(' ') || !/\p{N}/u.test(word);

const gistOf = (message: string): string => wordsOf(message).filter(isPlain).join(' ');

export function startWording(told: string, latest = told, guesses = GUESSES): Wording {
  return { told, latest, lasting: wordsOf(latest), isSteady: true, guesses };
}

export function hear(wording: Wording, message: string): Wording {
  if (message === wording.latest) return wording;
  const words = new Set(wordsOf(message));
  return { ...wording, latest: message, lasting: wording.lasting.filter((word) => words.has(word)), isSteady: false };
}

/** Whether a review would change nothing. */
export const isSettled = ({ told, latest, isSteady, guesses }: Wording): boolean =>
  isSteady && told === latest && guesses === GUESSES;

/**
 * Tells the latest message if it gives another reason, and not if it only differs as each run's does. What has lasted
 * from run to run is a reason. What has been said once may be one, so that is told only a few times in a row.
 */
export function review({ told, latest, lasting, isSteady, guesses }: Wording): Wording {
  if (isSteady) return startWording(latest);
  const known = new Set(wordsOf(told));
  const fresh = lasting.filter((word) => !known.has(word));
  if (fresh.some(isPlain)) return startWording(latest, latest, guesses);
  const mayBeNews = fresh.length > 0 || gistOf(latest) !== gistOf(told);
  return mayBeNews && guesses > 0 ? startWording(latest, latest, guesses - 1) : startWording(told, latest, guesses);
}
