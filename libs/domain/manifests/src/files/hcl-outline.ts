import { quote, type Path } from '../problems.ts';
import { UnreadableFileError } from './text.ts';

/** Where a key stands, and each block or map that it holds. */
type Key = Readonly<{ line: number; blocks: Outline[] }>;
type Outline = Readonly<{ line: number; keys: Map<string, Key> }>;

/** The library's time grows much faster than the nesting. A check's header is on the third level. */
const DEEPEST_NESTING = 16;

// What is not closed runs to the end, so that no text makes a pattern start over.
const COMMENT = String.raw`(?<comment>(?:#|//).*|/\*[^]*?(?:\*/|(?![^])))`;
const HEREDOC = String.raw`<<-?(?<end>\w+)\n[^]*?(?:^[ \t]*\k<end>$|(?![^]))`;
const WORD = String.raw`(?<word>"(?:\$\{[^}]*|\\.|[^"\\\n])*"?|[\p{L}\d_.-]+)`;
const AFTER_KEY = String.raw`\s*(?:=\s*)?(?<block>\{)|(?<value>\s*=)`;
const TOKEN = new RegExp(String.raw`${COMMENT}|${HEREDOC}|${WORD}(?:${AFTER_KEY})?|[{}[\],]`, 'gmu');

function* tokensOf(
  text: string,
): Generator<Readonly<{ token: string; line: number; word?: string; block?: string; value?: string }>> {
  let [line, offset] = [1, 0];
  for (const { 0: token, index, groups = {} } of text.matchAll(TOKEN)) {
    for (; offset < index; offset++) if (text[offset] === '\n') line++;
    if (groups.comment === undefined) yield { ...groups, token, line };
  }
}

/** Each label of a block, as in `a "b" "c" {}`, is a level too. */
export function refuseDeepNesting(text: string): void {
  const depths: number[] = [];
  let words = 0;
  for (const { token, line, word } of tokensOf(text)) {
    if (token === '}' || token === ']') depths.pop();
    else if (/[{[]$/.test(token) && token !== word) depths.push((depths.at(-1) ?? 0) + Math.max(words, 1));
    words = token === word ? words + 1 : 0;
    if ((depths.at(-1) ?? 0) > DEEPEST_NESTING) {
      throw new UnreadableFileError(`is nested more than ${DEEPEST_NESTING} levels deep; check its brackets`, line);
    }
  }
}

/** The library forgets lines, and passes over a repeated key and a last one that has no value. This finds them. */
export function outlineOf(text: string): Outline {
  const open: { outline: Outline; key?: Key }[] = [];
  let inner: (typeof open)[number] = { outline: { line: 1, keys: new Map() } };
  const root = inner.outline;
  let unfinished: number | undefined;
  for (const { token, line, word = '', block, value } of tokensOf(text)) {
    unfinished = value === undefined ? undefined : line;
    if (block ?? value) {
      const name = word.replace(/^"|"$/g, '');
      const first = inner.outline.keys.get(name);
      if (first && value)
        throw new UnreadableFileError(`repeats ${quote(name)} from line ${first.line}; remove one`, line);
      inner.key = first ?? { line, blocks: [] };
      inner.outline.keys.set(name, inner.key);
    }
    if (token === '}') inner = open.pop() ?? inner;
    if (token !== '{' && !block) continue;
    const outline: Outline = { line, keys: new Map() };
    inner.key?.blocks.push(outline);
    open.push(inner);
    inner = { outline };
  }
  if (unfinished !== undefined) throw new UnreadableFileError('ends before a value; add the rest', unfinished);
  return root;
}

/** For a path that the text lacks, the line of the nearest part that it has. */
export function lineOf(root: Outline, path: Path): number {
  let { line } = root;
  let blocks = [root];
  for (const step of path) {
    const next = typeof step === 'number' ? blocks[step] : blocks[0]?.keys.get(String(step));
    if (next === undefined) break;
    line = next.line;
    blocks = 'blocks' in next ? next.blocks : [next];
  }
  return line;
}
