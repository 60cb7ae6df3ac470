import { isMap } from '@muster/contracts/core';
import { AGENT_LIMITS } from '@muster/domain/model';
import { isList, partOf, type Document } from '../document.ts';
import { MOST_PROBLEMS, type Path, type Problem } from '../problems.ts';
import { isHcl } from './hcl.ts';
import { documentsIn, listIn, type List } from './outline.ts';
import { PieceReader, type Piece } from './piece.ts';
import { LONGEST_PLAIN_TEXT } from './plain.ts';
import { breaksIn, textOfFile, unreadable, UnreadableFileError } from './text.ts';

/** Takes a well-formed object that is not empty, and says what is wrong with it. */
type Use = (object: Document) => readonly Problem[];

type Outline = Readonly<{ text: string; line: number; list: List | undefined }>;

const MOST_OBJECTS = 250_000;
/** Ten times what an agent takes. A shorter list is parsed soon enough for its schema to refuse it. */
const MOST_LISTED_WORKLOADS = 10 * AGENT_LIMITS.workloads;
const TOO_MANY_OBJECTS = `has more than ${MOST_OBJECTS} documents or items; split it into several files`;

/** Nothing is parsed yet, so a file with too many objects is refused at once. */
function outlinesOf(whole: string): Outline[] {
  const outlines: Outline[] = [];
  let [objects, line, counted] = [0, 1, 0];
  for (const { start, end } of documentsIn(whole)) {
    [line, counted] = [line + breaksIn(whole, counted, start), start];
    const text = whole.slice(start, end);
    const list = text.length > LONGEST_PLAIN_TEXT ? listIn(text, MOST_OBJECTS) : undefined;
    objects += list?.items.length ?? 1;
    if (objects > MOST_OBJECTS) throw new UnreadableFileError(TOO_MANY_OBJECTS, line);
    if (list?.field === 'workloads' && list.items.length > MOST_LISTED_WORKLOADS)
      throw new UnreadableFileError(`has too many workloads; give an agent at most ${AGENT_LIMITS.workloads}`, line);
    outlines.push({ text, line, list });
  }
  return outlines;
}

/** The document with its list left empty. */
function headOf({ text, line }: Outline, { start, end, indent }: List): Piece {
  const [before, skipped] = [breaksIn(text, 0, start), breaksIn(text, start, end)];
  const isBlock = indent > 0;
  return {
    text: `${text.slice(0, start)} []${isBlock ? '\n' : ''}${text.slice(end)}`,
    lineOf: (index) => line + index + (index > before ? skipped - Number(isBlock) : 0),
  };
}

function* itemsOf({ text, line: first }: Outline, { items, indent, field }: List): Generator<Piece> {
  let [next, counted] = [first, 0];
  for (const [position, { start, end }] of items.entries()) {
    const line = next + breaksIn(text, counted, start);
    [next, counted] = [line, start];
    const path = field === undefined ? [position] : [field, position];
    // JSON may be indented with tabs.
    const own =
      indent > 0
        ? ' '.repeat(indent) + text.slice(start, end)
        : text.slice(start, end).replace(/^\s+/, (space) => space.replace(/[ \t]/g, ''));
    yield { text: own, lineOf: (index) => line + index, path };
  }
}

/** Set for a list as kubectl, Kubernetes' API, `muster get` or jq prints it: where its items are, and what they inherit. */
function listingOf({
  value,
}: Document): Readonly<{ path: Path; items: readonly unknown[]; type?: object }> | undefined {
  if (isList(value)) return { path: [], items: value };
  if (!isMap(value)) return undefined;
  const { apiVersion, kind = 'List', items } = value;
  if (typeof kind !== 'string' || !kind.endsWith('List') || (items !== null && !isList(items))) return undefined;
  // The API leaves the type out of the items of a list that has only one.
  const type = kind === 'List' ? undefined : { apiVersion, kind: kind.slice(0, -'List'.length) };
  return { path: ['items'], items: items ?? [], type };
}

const typed = (item: Document, type: object | undefined): Document =>
  type && isMap(item.value) ? { ...item, value: { ...type, ...item.value } } : item;

/** Puts the items back into the field that they were cut from. */
function joined(head: Document, field: string, items: readonly Document[]): Document {
  const ownerOf = (path: Path): [Document, Path] => {
    const item = path[0] === field && typeof path[1] === 'number' ? items[path[1]] : undefined;
    return item ? [item, path.slice(2)] : [head, path];
  };
  return {
    value: { ...(isMap(head.value) && head.value), [field]: items.map(({ value }) => value) },
    placeOf: (path) => {
      const [owner, rest] = ownerOf(path);
      return owner.placeOf(rest);
    },
    textOf: (path) => {
      const [owner, rest] = ownerOf(path);
      return owner.textOf(rest);
    },
  };
}

/** A long list is parsed an item at a time, since a parser takes many times the memory of its text. */
function* objectsOf(outline: Outline, reader: PieceReader): Generator<Document, void, void> {
  const { text, line, list } = outline;
  reader.startDocument();
  const head = reader.read(list ? headOf(outline, list) : { text, lineOf: (index) => line + index });
  const listing = head && listingOf(head);
  const isListing = listing !== undefined && listing.path[0] === list?.field;
  const kept: Document[] = [];
  // Even if the head has an error, which a bracket that is missing from an item would cause.
  for (const piece of list ? itemsOf(outline, list) : []) {
    const item = reader.read(piece);
    if (item && isListing) yield typed(item, listing.type);
    else if (item && head) kept.push(item);
  }
  if (!head) return;
  if (!listing) return yield list?.field === undefined ? head : joined(head, list.field, kept);
  for (const [index, item] of listing.items.entries())
    yield typed(partOf(head, [...listing.path, index], item), listing.type);
}

/** Hands the objects of a YAML or JSON file to `use`. Returns the file's errors, with those that `use` finds. */
export function parseFile(bytes: Uint8Array, file: string, largestBytes: number, use: Use): Problem[] {
  const errors: Problem[] = [];
  const reader = new PieceReader(file, (found) => {
    errors.push(...found);
    if (errors.length < MOST_PROBLEMS) return;
    throw new UnreadableFileError('has too many errors to read on; check that it is the right file');
  });
  try {
    const text = textOfFile(bytes, largestBytes);
    if (isHcl(text, file))
      throw new UnreadableFileError(
        "is HCL, which belongs to a host; give it to that host's muster agent --config, in a file named *.hcl",
      );
    let objects = 0;
    for (const outline of outlinesOf(text)) {
      for (const object of objectsOf(outline, reader)) {
        if (++objects > MOST_OBJECTS) throw new UnreadableFileError(TOO_MANY_OBJECTS, object.placeOf([]).line);
        reader.report(use(object));
      }
    }
  } catch (error) {
    if (!(error instanceof UnreadableFileError)) throw error;
    errors.push(unreadable(file, error));
  }
  return errors;
}
