import {
  Composer,
  Lexer,
  LineCounter,
  Parser,
  visit,
  type CST,
  type Document as YamlDocument,
  type ErrorCode,
  type YAMLError,
} from 'yaml';
import type { Document } from '../document.ts';
import { MOST_PROBLEMS, toProblem, type Path, type Problem } from '../problems.ts';
import { readPlain } from './plain.ts';
import { breaksIn, LARGEST_FILE_BYTES, UnreadableFileError } from './text.ts';
import { TreeBuilder, type Tree } from './tree.ts';

/** A document, or an item of a long list, that can be parsed alone. */
export interface Piece {
  readonly text: string;
  /** The file's line for one of the text's, which count from 0. */
  lineOf(index: number): number;
  /** Where an item is in its document. */
  readonly path?: Path;
}

const DEEPEST_NESTING = 100;
/** The parser holds all of a piece's tokens in memory, at a few hundred bytes each. */
const MOST_TOKENS = 250_000;
/** A file that is wrong throughout is refused as soon as this many characters have been in pieces with errors. */
const MOST_WASTED = 150_000;
const TOO_LARGE = 'make it smaller, or close its quotes and brackets';

const YAML_OPTIONS = { schema: 'core', merge: false, resolveKnownTags: false, uniqueKeys: false } as const;

const CHECK_INDENTATION = 'check the indentation, and put text that holds ": " in quotes';
const SYNTAX_MESSAGES: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'is indented with a tab, which YAML forbids; indent with spaces',
  BLOCK_AS_IMPLICIT_KEY: `has a key where a value should be; ${CHECK_INDENTATION}`,
  MULTILINE_IMPLICIT_KEY: 'has a key without ": " after it; add the colon and the space, or check the indentation',
  BAD_DQ_ESCAPE: 'has a backslash that starts no escape; double it, or use single quotes',
  TAG_RESOLVE_FAILED: 'has a !tag that Muster cannot read; remove it, or put the text in quotes',
};

/** What comes along when text is copied from a page. The parser's own account of it would mislead. */
const PASTED: readonly (readonly [RegExp, string])[] = [
  [/^\s*```/, 'has the fence of a Markdown block; remove that line'],
  [/^\s*\/[/*]/, 'has a comment that YAML and JSON do not allow; start it with #'],
  [/(^ *|[:-])(?! )\p{Zs}/u, 'has a no-break space, or another that only looks like a space; type a plain one'],
];

const describeSyntax = ({ code, message }: YAMLError, line: string): string =>
  PASTED.find(([pattern]) => pattern.test(line))?.[1] ??
  SYNTAX_MESSAGES[code] ??
  `is not valid YAML or JSON (${message.slice(0, 120)}); check the indentation, quotes and brackets up to here`;

/** One mistake derails the rest of its document, so only tabs are worth reporting after the first. */
function worthReporting(errors: readonly YAMLError[], text: string): readonly YAMLError[] {
  // JSON may have tabs, and they become errors only when a comment makes YAML of it.
  const tabs = text.startsWith('/') ? [] : errors.filter(({ code }) => code === 'TAB_AS_INDENT');
  return tabs.length > 0 ? tabs : errors.slice(0, 1);
}

/** A quote that is not closed shows only at the end of the document, far from the line to mend. */
function offsetOf({ code, pos: [offset] }: YAMLError, document: YamlDocument): number {
  let start = offset;
  if (code !== 'MISSING_CHAR') return start;
  visit(document, {
    Scalar(_key, { type, range }) {
      if (type?.startsWith('QUOTE') && range?.[1] === offset) start = range[0];
    },
  });
  return start;
}

/** Feeds the parser a token at a time, to stop before a hostile file has used up the stack or the heap. */
function* tokensOf(piece: Piece, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  const refuse = (message: string, offset = parser.offset): never => {
    throw new UnreadableFileError(message, piece.lineOf(lines.linePos(offset).line - 1));
  };
  let [strays, tokens] = [0, 0];
  lines.addNewLine(0);
  if (piece.text.length > LARGEST_FILE_BYTES)
    refuse(`has an object of more than ${LARGEST_FILE_BYTES / 2 ** 20} MiB; ${TOO_LARGE}`);
  for (const lexeme of new Lexer().lex(piece.text)) {
    for (const token of parser.next(lexeme)) {
      if (token.type === 'error' && ++strays > MOST_PROBLEMS)
        refuse('is not YAML or JSON; check that it is the right file');
      yield token;
    }
    if (parser.stack.length > DEEPEST_NESTING) refuse(`is nested more than ${DEEPEST_NESTING} levels deep; flatten it`);
    if (++tokens > MOST_TOKENS) refuse(`has an object of more than ${MOST_TOKENS} tokens; ${TOO_LARGE}`, 0);
  }
  yield* parser.end();
}

/** There is no tree if the piece is empty or has errors. */
function readTree(piece: Piece, file: string, builder: TreeBuilder): { tree?: Tree; errors: Problem[] } {
  const { text } = piece;
  const lines = new LineCounter();
  const lineAt = (offset: number): number => piece.lineOf(lines.linePos(offset).line - 1);
  let tree: Tree | undefined;
  const errors: Problem[] = [];
  for (const parsed of new Composer(YAML_OPTIONS).compose(tokensOf(piece, lines), true, text.length)) {
    const unreadTags = parsed.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED');
    for (const mistake of worthReporting([...parsed.errors, ...unreadTags], text)) {
      const offset = offsetOf(mistake, parsed);
      const { line } = lines.linePos(offset);
      const [start = 0, end] = lines.lineStarts.slice(line - 1, line + 1);
      const message = describeSyntax(mistake, text.slice(start, end).slice(0, 1000));
      errors.push({ file, line: lineAt(offset), field: '', message });
    }
    if (errors.length > 0 || parsed.contents === null) continue;
    const built = builder.build(parsed.contents, piece.path ?? [], lineAt);
    for (const flaw of built.flaws) errors.push(toProblem(flaw, { file, line: flaw.line }));
    tree ??= built.tree;
  }
  return errors.length > 0 ? { errors: errors.slice(0, MOST_PROBLEMS) } : { tree, errors };
}

function nearest(tree: Tree | undefined, [step, ...rest]: Path): Tree | undefined {
  const child = step === undefined ? undefined : tree?.children?.get(step);
  return child ? nearest(child, rest) : tree;
}

/** Parses the pieces of one file, in their order. */
export class PieceReader {
  readonly #builder = new TreeBuilder();
  #wasted = 0;
  /** The length of the latest piece, until it counts as wasted. */
  #latest = 0;

  constructor(
    private readonly file: string,
    private readonly onErrors: (errors: readonly Problem[]) => void,
  ) {}

  /** The pieces of one document share their anchors. */
  startDocument(): void {
    this.#builder.forgetAnchors();
  }

  /** Undefined for one that is empty, or whose errors have been reported. */
  read(piece: Piece): Document | undefined {
    const { file } = this;
    if (this.#wasted > MOST_WASTED)
      throw new UnreadableFileError('has too many errors to read on; mend these first', piece.lineOf(0));
    this.#latest = piece.text.length;
    const plain = readPlain(piece.text);
    let parsed = plain ? undefined : readTree(piece, file, this.#builder);
    this.report(parsed?.errors ?? []);
    const value = plain?.value ?? parsed?.tree?.value ?? null;
    if (value === null) return undefined;
    const line = parsed?.tree?.line ?? piece.lineOf(breaksIn(piece.text, 0, plain?.start ?? 0));
    // Only a tree knows lines and spellings, and a sound manifest is seldom asked for those.
    const partAt = (path: Path): Tree | undefined =>
      nearest((parsed ??= readTree(piece, file, new TreeBuilder())).tree, path);
    return {
      value,
      placeOf: (path) => ({ file, line: (path.length > 0 ? partAt(path)?.line : undefined) ?? line }),
      textOf: (path) => partAt(path)?.text,
    };
  }

  /** Takes errors of the latest piece. */
  report(errors: readonly Problem[]): void {
    if (errors.length === 0) return;
    this.#wasted += this.#latest;
    this.#latest = 0;
    this.onErrors(errors);
  }
}
