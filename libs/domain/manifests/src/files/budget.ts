import { CST } from 'yaml';
import { UnreadableFileError } from './text.ts';

const DEEPEST_NESTING = 100;
const MOST_OBJECTS = 50_000;
/** The parser holds a whole document's tokens in memory, at a few hundred bytes each. */
const MOST_TOKENS = { object: 250_000, document: 1_000_000 };
/** A file that is wrong throughout is refused as soon as this many tokens have been in documents with errors. */
const MOST_WASTED_TOKENS = 250_000;
/** The fields that hold a list of objects: in kubectl's output, an agent's file, and Consul's. */
const LIST_FIELD = /^["']?(items|workloads|services)["']?$/;
const TOO_MANY_OBJECTS = `has more than ${MOST_OBJECTS} documents or items; split it into several files`;

/** The line that starts a document can mean nothing else, so a file with too many is refused before it is parsed. */
export function requireFewDocuments(text: string): void {
  let count = 0;
  for (const { index } of text.matchAll(/(?<![^\n])---(?![^ \t\r\n])/g))
    if (++count > MOST_OBJECTS)
      throw new UnreadableFileError(TOO_MANY_OBJECTS, text.slice(0, index).split('\n').length);
}

type Sequence = CST.BlockSequence | CST.FlowCollection;

/** The list of objects that the parser is inside, if any. */
function listIn([, root, child]: readonly CST.Token[]): Sequence | undefined {
  const key = CST.isCollection(root) ? root.items.at(-1)?.key : undefined;
  if (isSequence(root)) return root;
  return isSequence(child) && CST.isScalar(key) && LIST_FIELD.test(key.source) ? child : undefined;
}

const isSequence = (token: CST.Token | undefined): token is Sequence =>
  token?.type === 'block-seq' || (token?.type === 'flow-collection' && token.start.source === '[');

/** Counts what a file has cost so far, to stop before it has used up the stack, the heap or the user's patience. */
export class Budget {
  #objects = 0;
  #items = 0;
  #inObject = 0;
  #inDocument = 0;
  #wasted = 0;
  #judged = 0;
  /** The sizes of the documents that are parsed and have yet to be evaluated. */
  readonly #sizes: number[] = [];

  /** Takes the parser's stack after each token. Returns why the file is refused, if it is. */
  spend(stack: readonly CST.Token[]): string | undefined {
    const list = listIn(stack);
    if (list && list.items.length !== this.#items) [this.#items, this.#inObject] = [list.items.length, 0];
    if (stack.length > DEEPEST_NESTING) return `is nested more than ${DEEPEST_NESTING} levels deep; flatten it`;
    if (this.#objects + Math.max(this.#items - 1, 0) > MOST_OBJECTS) return TOO_MANY_OBJECTS;
    if (++this.#inObject > MOST_TOKENS.object) {
      return `has an object of more than ${MOST_TOKENS.object} tokens; make it smaller`;
    }
    if (++this.#inDocument > MOST_TOKENS.document) {
      return 'has a document of more than a million tokens; split it into several with ---';
    }
    if (this.#wasted > MOST_WASTED_TOKENS) return 'has too many errors to read on; mend these first';
    return undefined;
  }

  endDocument(): void {
    this.#sizes.push(this.#inDocument);
    this.#objects += Math.max(this.#items, 1);
    this.#items = this.#inObject = this.#inDocument = 0;
  }

  /** The parser runs a document ahead of whoever looks for errors. */
  evaluateNext(): void {
    this.#judged = this.#sizes.shift() ?? 0;
  }

  /** The document that is being evaluated has errors. */
  waste(): void {
    this.#wasted += this.#judged;
    this.#judged = 0;
  }
}
