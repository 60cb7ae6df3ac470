import { readdirSync, readFileSync } from 'node:fs';
import MarkdownIt from 'markdown-it';
import { anchorOf } from '../markdown.ts';

export interface Block {
  readonly page: string;
  readonly line: number;
  readonly language: string;
  readonly text: string;
  /** The test that a comment above the block names: `<!-- run by PATH -->`. */
  readonly runBy?: string;
}

/** A page as the checks need it. `spans` are its pieces of code within a line, and `links` include its images. */
export function readPage(page: string, source = readFileSync(page, 'utf8')) {
  const tokens = new MarkdownIt({ html: true }).parse(source, {});
  const inline = tokens.flatMap(({ children }) => children ?? []);
  const blocks = tokens.flatMap(({ type, map, info, content }, index): Block[] => {
    if (type !== 'fence' && type !== 'code_block') return [];
    const runBy = /^<!-- run by (\S+) -->/.exec(tokens[index - 1]?.content ?? '')?.[1];
    return [{ page, line: map[0] + 1, language: info.trim(), text: content, runBy }];
  });
  const seen = new Map<string, number>();
  const anchors = tokens.flatMap(({ type }, index) => {
    if (type !== 'heading_open') return [];
    const anchor = anchorOf(tokens[index + 1].children.map(({ content }) => content).join(''));
    const earlier = seen.get(anchor) ?? 0;
    seen.set(anchor, earlier + 1);
    return earlier === 0 ? anchor : `${anchor}-${earlier}`;
  });
  return {
    page,
    blocks,
    anchors,
    spans: [...new Set(inline.filter(({ type }) => type === 'code_inline').map(({ content }) => content))],
    links: inline.flatMap((token) => token.attrGet('href') ?? token.attrGet('src') ?? []),
  };
}

const inDocs = readdirSync('docs', { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.md'));

export const pages = ['README.md', 'CONTRIBUTING.md', 'CHANGELOG.md', ...inDocs.map((name) => `docs/${name}`)].map(
  (page) => readPage(page),
);

/** The commands of a `console` block, each with the lines that it is shown to print. */
export const stepsOf = (text: string) =>
  text
    .split(/^\$ /m)
    .slice(1)
    .map((step) => step.trimEnd().split('\n'))
    .map(([command, ...output]) => ({ command, output }));
