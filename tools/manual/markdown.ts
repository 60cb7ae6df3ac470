/** Text from the code, such that Markdown shows it as it is. Flags, and commands in quotes, become code. */
export const plain = (text: string): string =>
  text
    .split(/("muster [^"]+"|(?<![\w-])--[a-z][a-z-]*)/)
    .map((part, index) => (index % 2 === 1 ? code(part.replaceAll('"', '')) : part.replace(/[\\*<[`$]/g, '\\$&')))
    .join('');

export const code = (text: string): string => (text === '' ? '' : `\`${text}\``);

/** A first word that is typed as it stands, such as `state=healthy` or a path, keeps its case. */
export const capitalised = (text: string): string =>
  /^\S*[=/]/.test(text) ? text : `${text.charAt(0).toUpperCase()}${text.slice(1)}`;

/** The anchor that GitHub gives a heading. */
export const anchorOf = (heading: string): string =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, '')
    .replaceAll(' ', '-');

export const linkTo = (heading: string, text = heading): string => `[${text}](#${anchorOf(heading)})`;

/** Columns with nothing in them are left out, and so is a table with no rows. */
export function table(titles: readonly string[], rows: readonly (readonly string[])[]): string {
  if (rows.length === 0) return '';
  const isUsed = (_: string, column: number): boolean => rows.some((row) => row[column] !== '');
  const line = (cells: readonly string[]): string => {
    const shown = cells.filter(isUsed).map((cell) => cell.replaceAll('|', '\\|'));
    return `| ${shown.join(' | ')} |`;
  };
  return [titles, titles.map(() => '---'), ...rows].map(line).join('\n');
}

export function page(blocks: readonly string[]): string {
  const notice = '<!-- Written by `npm run reference`. Change the descriptions in the code, not this file. -->';
  return `${[notice, ...blocks].filter((block) => block !== '').join('\n\n')}\n`;
}
