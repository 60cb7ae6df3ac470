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
import { Budget, requireFewDocuments } from './budget.ts';
import { isHcl } from './hcl.ts';
import { textOfFile, unreadable, UnreadableFileError } from './text.ts';
import { TreeBuilder, type Tree } from './tree.ts';

/** Takes a well-formed document that is not empty, and reports what is wrong with it. */
type Use = (document: Document, report: Report) => void;
type Report = (errors: readonly Problem[]) => void;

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
function* tokensOf(text: string, lines: LineCounter, budget: Budget): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  const refuse = (message: string): never => {
    throw new UnreadableFileError(message, lines.linePos(parser.offset).line);
  };
  let strays = 0;
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      if (token.type === 'error' && ++strays > MOST_PROBLEMS)
        refuse('is not YAML or JSON; check that it is the right file');
      if (token.type === 'document') budget.endDocument();
      yield token;
    }
    const excess = budget.spend(parser.stack);
    if (excess !== undefined) refuse(excess);
  }
  yield* parser.end();
}

function toDocument(root: Tree, file: string): Document {
  const nearest = (path: Path): Tree => {
    let tree = root;
    for (const step of path) {
      const child = tree.children?.get(step);
      if (child === undefined) break;
      tree = child;
    }
    return tree;
  };
  return {
    value: root.value,
    placeOf: (path) => ({ file, line: nearest(path).line }),
    textOf: (path) => nearest(path).text,
  };
}

function parseText(text: string, file: string, use: Use, onErrors: Report): void {
  requireFewDocuments(text);
  const lines = new LineCounter();
  const lineAt = (offset: number): number => lines.linePos(offset).line;
  const builder = new TreeBuilder(lineAt);
  const budget = new Budget();
  const report: Report = (errors) => {
    if (errors.length > 0) budget.waste();
    onErrors(errors);
  };
  for (const parsed of new Composer(YAML_OPTIONS).compose(tokensOf(text, lines, budget), true, text.length)) {
    budget.evaluateNext();
    const unreadTags = parsed.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED');
    const mistakes = worthReporting([...parsed.errors, ...unreadTags], text);
    for (const mistake of mistakes) {
      const line = lineAt(offsetOf(mistake, parsed));
      const [start = 0, end] = lines.lineStarts.slice(line - 1, line + 1);
      report([{ file, line, field: '', message: describeSyntax(mistake, text.slice(start, end).slice(0, 1000)) }]);
    }
    if (mistakes.length > 0 || parsed.contents === null) continue;
    const { tree, flaws } = builder.build(parsed.contents);
    for (const flaw of flaws) report([toProblem(flaw, { file, line: flaw.line })]);
    if (flaws.length === 0 && tree.value !== null) use(toDocument(tree, file), report);
  }
}

/** Hands the documents of a YAML or JSON file to `use`. Returns the file's errors, with those that `use` reports. */
export function parseFile(bytes: Uint8Array, file: string, use: Use): Problem[] {
  const errors: Problem[] = [];
  const report: Report = (found) => {
    errors.push(...found);
    if (errors.length < MOST_PROBLEMS) return;
    throw new UnreadableFileError('has too many errors to read on; check that it is the right file');
  };
  try {
    const text = textOfFile(bytes);
    if (isHcl(text, file))
      throw new UnreadableFileError(
        "is HCL, which belongs to a host; give it to that host's muster agent --config, in a file named *.hcl",
      );
    parseText(text, file, use, report);
  } catch (error) {
    if (!(error instanceof UnreadableFileError)) throw error;
    errors.push(unreadable(file, error));
  }
  return errors;
}
