/** What a terminal would obey rather than show: controls, line separators, and marks that reorder text. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Text that is safe to print, on one line. */
export const clean = (text: string): string =>
  /[^ -~]/.test(text) ? text.replace(/[\t\r\n]+/g, ' ').replace(UNSAFE, escape) : text;

/** Text that is safe to print, with its line breaks. In JSON or in quoted YAML it still means what it did. */
export const cleanLines = (text: string): string =>
  /[^\n -~]/.test(text) ? text.split('\n').map(clean).join('\n') : text;
