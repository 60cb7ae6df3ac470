import { clean } from '@muster/platform/command';
import { colourOf, paint } from './colour.ts';
import { age, textAt, valueAt } from './values.ts';

export interface Column {
  readonly title: string;
  readonly cell: (item: object, now: number) => string;
  /** Shown only with `-o wide`. */
  readonly wide?: boolean;
  /** Holds a state or a status, which gets its colour. */
  readonly coloured?: boolean;
  /** Holds free text, which comes last and gives way to the edge of the terminal. */
  readonly prose?: boolean;
}

type Traits = Omit<Column, 'title' | 'cell'>;

/** A column that shows the field at a path such as `spec.address`. */
export const field = (title: string, path: string, traits: Traits = {}): Column => ({
  title,
  cell: (item) => textAt(item, path),
  ...traits,
});

/** A column that shows how long ago the time at the path was. */
export const ageField = (title: string, path: string): Column => ({
  title,
  cell: (item, now) => age(valueAt(item, path), now),
});

const GAP = '   ';
const SHORTEST_PROSE = 30;

/** Lays out rows. It remembers the widths, so that rows that come later line up with those before. */
export class TextTable {
  readonly #columns: readonly Column[];
  readonly #widths: number[];
  readonly #room: number;

  /** A wide table has all its columns, and cuts nothing short. */
  constructor(columns: readonly Column[], { wide = false, room = terminalWidth() } = {}) {
    const shown = columns.filter((column) => wide || column.wide !== true);
    this.#columns = shown.toSorted((a, b) => Number(a.prose ?? false) - Number(b.prose ?? false));
    this.#widths = this.#columns.map(({ title }) => title.length);
    this.#room = wide ? Infinity : room;
  }

  /** The header, and a line for each item. */
  render(items: readonly object[], now = Date.now()): string[] {
    const rows = items.map((item) => this.#measure(item, now));
    const header = this.#columns.map(({ title }, index) => title.padEnd(this.#widths[index] ?? 0));
    return [paint('bold', header.join(GAP).trimEnd()), ...rows.map((cells) => this.#line(cells))];
  }

  /** One more line. */
  row(item: object, now = Date.now()): string {
    return this.#line(this.#measure(item, now));
  }

  #measure(item: object, now: number): string[] {
    return this.#columns.map(({ cell, prose }, index) => {
      // A dash keeps the fields in place for awk.
      const text = clean(cell(item, now)).trim() || (prose === true ? '' : '-');
      this.#widths[index] = Math.max(this.#widths[index] ?? 0, text.length);
      return text;
    });
  }

  #line(cells: readonly string[]): string {
    let used = 0;
    const padded = cells.map((text, index) => {
      const { coloured = false, prose = false } = this.#columns[index] ?? {};
      if (prose) return shorten(text, Math.max(SHORTEST_PROSE, this.#room - used));
      const width = this.#widths[index] ?? 0;
      used += width + GAP.length;
      return paint(coloured ? colourOf(text) : undefined, text) + ' '.repeat(width - text.length);
    });
    return padded.join(GAP).trimEnd();
  }
}

const terminalWidth = (): number =>
  process.stdout.isTTY && process.stdout.columns > 0 ? process.stdout.columns : Infinity;

const shorten = (text: string, room: number): string => (text.length <= room ? text : `${text.slice(0, room - 1)}…`);
