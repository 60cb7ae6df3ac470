import { clean } from '@muster/platform/command';

const EVERY_MS = 100;

/** One line on a terminal that is written over as things go on. Elsewhere it shows nothing. */
export class ProgressLine {
  #describe: (() => string) | undefined;
  #isDrawn = false;
  readonly #timer = process.stderr.isTTY ? setInterval(() => this.#draw(), EVERY_MS) : undefined;

  show(describe: () => string): void {
    this.#describe = describe;
  }

  /** Makes way for other output, until it is next drawn. */
  erase(): void {
    if (this.#isDrawn) process.stderr.write('\r\x1b[K');
    this.#isDrawn = false;
  }

  end(): void {
    clearInterval(this.#timer);
    this.erase();
  }

  #draw(): void {
    if (!this.#describe) return;
    process.stderr.write(`\r\x1b[K${clean(this.#describe()).slice(0, (process.stderr.columns || 80) - 1)}`);
    this.#isDrawn = true;
  }
}

/** Shows a line such as `applied 2000 of 5000` while it waits for the next item. */
export async function* withProgress<Item>(
  items: AsyncIterable<Item>,
  verb: string,
  total: number,
): AsyncGenerator<Item> {
  const line = new ProgressLine();
  let done = 0;
  line.show(() => `${verb} ${done} of ${total}`);
  try {
    for await (const item of items) {
      line.erase();
      done++;
      yield item;
    }
  } finally {
    line.end();
  }
}
