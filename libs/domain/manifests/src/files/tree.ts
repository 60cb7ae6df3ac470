import { isAlias, isMap, isScalar, isSeq, type Alias, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import { isList } from '../document.ts';
import { quote, type Flaw, type Path } from '../problems.ts';
import { LARGEST_FILE_BYTES, UnreadableFileError } from './text.ts';

/** A value and where each part of it was written. */
export interface Tree {
  readonly value: unknown;
  /** For a field, the line of its key. */
  readonly line: number;
  /** About how many bytes it would take with every alias written out. */
  readonly size: number;
  readonly text?: string;
  readonly children?: ReadonlyMap<PropertyKey, Tree>;
}

export interface LineFlaw extends Flaw {
  readonly line: number;
}

/** What a value counts for beside its text, so that many short ones are not free. */
const VALUE_SIZE = 8;

const sizeOf = (children: ReadonlyMap<PropertyKey, Tree>): number =>
  [...children.values()].reduce((sum, { size }) => sum + size, VALUE_SIZE);

const isMergeKey = (key: Scalar): boolean => key.source === '<<' && key.type === 'PLAIN';

/**
 * Turns the documents of one file into values. The yaml package's own conversion forgets lines and spellings, and
 * takes quadratic time over keys and aliases.
 */
export class TreeBuilder {
  private readonly anchors = new Map<string, Tree>();
  private flaws: LineFlaw[] = [];
  private aliasedSize = 0;
  private lineAt: (offset: number) => number = () => 1;

  forgetAnchors(): void {
    this.anchors.clear();
  }

  /** `path` is where the root is in its document. */
  build(root: ParsedNode, path: Path, lineAt: (offset: number) => number): { tree: Tree; flaws: LineFlaw[] } {
    this.lineAt = lineAt;
    this.flaws = [];
    return { tree: this.read(root, path), flaws: this.flaws };
  }

  private read(node: ParsedNode, path: Path): Tree {
    const line = this.lineAt(node.range[0]);
    if (isAlias(node)) return this.readAlias(node, path, line);
    const tree = this.readContent(node, path, line);
    // Set only now, so that an alias cannot stand inside its own anchor.
    if (node.anchor !== undefined) this.anchors.set(node.anchor, tree);
    return tree;
  }

  private readContent(node: Exclude<ParsedNode, Alias>, path: Path, line: number): Tree {
    if (isMap(node)) return this.readMap(node, path, line);
    if (!isSeq(node)) return { value: node.value, line, size: VALUE_SIZE + node.source.length, text: node.source };
    const items = node.items.map((item, index) => this.read(item, [...path, index]));
    const children = new Map(items.entries());
    return { value: items.map(({ value }) => value), line, size: sizeOf(children), children };
  }

  private readAlias({ source }: Alias, path: Path, line: number): Tree {
    const tree = this.anchors.get(source);
    if (tree === undefined) {
      const cure = 'set the anchor earlier in the same document, or put the text in quotes';
      this.flaws.push({ line, path, message: `${quote(`*${source}`)} refers to no anchor; ${cure}` });
      return { value: {}, line, size: VALUE_SIZE, children: new Map() };
    }
    this.aliasedSize += tree.size;
    if (this.aliasedSize > LARGEST_FILE_BYTES) {
      const cause = `has aliases that expand to more than ${LARGEST_FILE_BYTES / 2 ** 20} MiB`;
      throw new UnreadableFileError(`${cause}; use fewer aliases, or split the file`, line);
    }
    return { ...tree, line };
  }

  private readMap(map: YAMLMap.Parsed, path: Path, line: number): Tree {
    const own = new Map<PropertyKey, Tree>();
    const merged = new Map<PropertyKey, Tree>();
    for (const pair of map.items) {
      const { text: key, line: keyLine } = this.read(pair.key, path);
      if (key === undefined) {
        const message = 'has a key that is not text; if this is a {{ template }}, render it first';
        this.flaws.push({ line: keyLine, path, message });
        continue;
      }
      const field = [...path, key];
      const tree = pair.value ? this.read(pair.value, field) : { value: null, line, size: VALUE_SIZE };
      const first = own.get(key);
      if (isScalar(pair.key) && isMergeKey(pair.key)) {
        this.merge(merged, tree, field);
      } else if (first === undefined) {
        own.set(key, { ...tree, line: keyLine, size: tree.size + key.length });
      } else {
        const cure = path.length === 0 ? 'remove one, or put --- between two documents' : 'remove one';
        this.flaws.push({ line: keyLine, path: field, message: `is repeated from line ${first.line}; ${cure}` });
      }
    }
    const children = merged.size === 0 ? own : new Map([...merged, ...own]);
    const value = Object.fromEntries([...children].map(([key, child]) => [key, child.value]));
    return { value, line, size: sizeOf(children), children };
  }

  /** Of several maps that have a key, the first wins. */
  private merge(into: Map<PropertyKey, Tree>, from: Tree, path: Path): void {
    for (const { value, line, children } of isList(from.value) ? (from.children?.values() ?? []) : [from]) {
      if (children === undefined || isList(value)) {
        this.flaws.push({
          line,
          path,
          message: 'can merge only maps; write <<: *anchor, where the anchor is on a map',
        });
        continue;
      }
      for (const [key, child] of children) if (!into.has(key)) into.set(key, child);
    }
  }
}
