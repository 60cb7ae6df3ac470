import { readFileSync } from 'node:fs';

const blocksIn = (text, language) =>
  [...text.matchAll(new RegExp(`^ *\`\`\`${language}\n(.*?)^ *\`\`\``, 'gms'))].map(([, block]) => block);

/** The text of each of a page's blocks of code in that language. */
export const blocksOf = (page, language) => blocksIn(readFileSync(page, 'utf8'), language);

/** The blocks of commands under a heading of the page, with each command as its words. */
export function stepsUnder(page, heading) {
  const sections = readFileSync(page, 'utf8').split(/^## /m);
  const section = sections.find((text) => text.startsWith(`${heading}\n`));
  const wordsOf = (command) => command.trim().split(/[\s\\]+/);
  return blocksIn(section, 'sh').map((block) =>
    block
      .trim()
      .split(/(?<!\\)\n/)
      .map(wordsOf),
  );
}
