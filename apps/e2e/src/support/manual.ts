import { readFileSync } from 'node:fs';

/** The text of each of a page's blocks of code in that language. */
export const blocksOf = (page, language) =>
  [...readFileSync(page, 'utf8').matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(
    ([, text]) => text,
  );
