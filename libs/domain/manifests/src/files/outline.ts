// Finds where a file's documents and a list's items are, without parsing them, so that each can be parsed alone.

export type Span = Readonly<{ start: number; end: number }>;

/** A list of objects. Its span includes its brackets. */
export interface List extends Span {
  /** Undefined if the list is the whole document. */
  readonly field: string | undefined;
  /** The column at which each item's span starts. */
  readonly indent: number;
  readonly items: readonly Span[];
}

/** The fields that hold a list of objects: in kubectl's output, an agent's file, and Consul's. */
const LIST_FIELD = `["']?(items|workloads|services)["']?\\s*:`;
const AFTER_LIST_FIELD = new RegExp(`(?<=[{,\\s]${LIST_FIELD}\\s*)`, 'y');
/** The first character that is not part of a comment, a directive or the line that starts a document. */
const CONTENT = /(?<![^\n])(?:---(?!\S))?[ \t]*(?!---\s|---$)[^#%\s]/;
/** Brackets and commas, and the quotes and comments in which they mean nothing. */
const FLOW_TOKEN =
  /[[\]{},]|(?=["'])(?<=[[{,:\n][ \t]*)(?:"[^"\\]*(?:\\[^][^"\\]*){0,999999}|'[^']*(?:''[^']*){0,999999})["']?|#(?<=\s#)[^\n]*/g;

function contentAt(text: string, from: number): number | undefined {
  const match = CONTENT.exec(text.slice(from));
  return match ? from + match.index + match[0].length - 1 : undefined;
}

const columnAt = (text: string, offset: number): number => offset - text.lastIndexOf('\n', offset) - 1;

/** The lines that start and end a document can mean nothing else. */
export function* documentsIn(text: string): Generator<Span> {
  let start = 0;
  let hasStarted = /^---(?!\S)/.test(text);
  let searched = 0;
  for (const { 0: marker, index } of text.matchAll(/\n(?:---|\.\.\.(?:[ \t]+#[^\n]*)?)(?![^ \t\n])/g)) {
    const isStart = marker === '\n---';
    const end = index + (isStart ? 1 : marker.length);
    if (hasStarted || CONTENT.test(text.slice(searched, index))) {
      yield { start, end };
      start = end;
    }
    [hasStarted, searched] = [isStart, index + marker.length];
  }
  if (hasStarted || CONTENT.test(text.slice(searched))) yield { start, end: text.length };
}

/** What belongs to an item is indented further than its dash. */
function blockList(text: string, start: number, most: number): Omit<List, 'field'> {
  const column = columnAt(text, start);
  const items: Span[] = [];
  const nextLine = new RegExp(`\\n {0,${column}}[^\\s#]`, 'g');
  let [dash, end] = [start, start];
  while (items.length <= most && /^-\s/.test(text.slice(dash, dash + 2)) && columnAt(text, dash) === column) {
    nextLine.lastIndex = dash;
    const match = nextLine.exec(text);
    end = match ? match.index + 1 : text.length;
    items.push({ start: dash + 1, end });
    dash = match ? nextLine.lastIndex - 1 : end;
  }
  return { start, end, indent: column + 1, items };
}

/** Undefined if the collection at `from` is not closed, or neither is nor has a list of objects. */
function flowList(text: string, from: number, most: number): List | undefined {
  const items: Span[] = [];
  let list: Pick<List, 'start' | 'field'> | undefined;
  let [depth, itemStart] = [0, 0];
  FLOW_TOKEN.lastIndex = from;
  for (let match; (match = FLOW_TOKEN.exec(text));) {
    const { 0: token, index } = match;
    if (!list && token === '[' && depth <= 1) {
      AFTER_LIST_FIELD.lastIndex = index;
      const field = AFTER_LIST_FIELD.exec(text)?.[1];
      if (depth === 0 || field !== undefined) [list, depth, itemStart] = [{ start: index, field }, 0, index + 1];
    }
    if (token === '[' || token === '{') depth++;
    if (token === ']' || token === '}') depth--;
    if (list && (depth === 0 || (depth === 1 && token === ','))) {
      // The last may have a comma after it.
      if (depth === 1 || /\S/.test(text.slice(itemStart, index))) items.push({ start: itemStart, end: index });
      itemStart = index + 1;
      if (depth === 0 || items.length > most) return { ...list, end: index + 1, indent: 0, items };
    }
    if (depth === 0) break;
  }
  return undefined;
}

/** The list of objects that a document is or has. It stops looking once it has found more than `most` items. */
export function listIn(text: string, most: number): List | undefined {
  const root = contentAt(text, 0);
  if (root === undefined) return undefined;
  if (text[root] === '{') return flowList(text, root, most);
  const isList = /^(\[|-\s)/.test(text.slice(root, root + 2));
  const key = isList ? null : new RegExp(`(?<![^\\n]) {${columnAt(text, root)}}${LIST_FIELD}`).exec(text);
  const start = key ? contentAt(text, key.index + key[0].length) : root;
  if (start === undefined) return undefined;
  const list = text[start] === '[' ? flowList(text, start, most) : blockList(text, start, most);
  return list?.items.length ? { ...list, field: key?.[1] } : undefined;
}
