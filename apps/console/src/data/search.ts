import type { Selector } from '@muster/contracts';
import { matchesSelector, parseSelector } from '@muster/domain/model';

type Labels = Readonly<Record<string, string>>;

/** `text` is all that the row shows, in lower case. */
export type Matcher = (text: string, labels?: Labels) => boolean;

const TERM = /[^\s,]+\s+(?:in|notin)\s*\([^)]*\)|[^\s,]+(?:\s*!?==?\s*[^\s,]+)?/g;

/** Undefined for text that is none, as while it is being typed. */
export function readSelector(text: string): Selector | undefined {
  try {
    return parseSelector(text);
  } catch {
    return undefined;
  }
}

/** Each term must hold. One in the form of a label selector holds exactly, or else stands whole in the text. */
export function matcherOf(words: string): Matcher {
  const tests = (words.match(TERM) ?? []).map((term): Matcher => {
    const [word, selector] = [term.toLowerCase(), /[=(]|^!/.test(term) ? readSelector(term) : undefined];
    if (!selector) return (text) => text.includes(word);
    return (text, labels) =>
      (labels !== undefined && matchesSelector(selector, labels)) ||
      (text.includes(word) && text.split(/[\s,;]+/).includes(word));
  });
  return (text, labels) => tests.every((test) => test(text, labels));
}
