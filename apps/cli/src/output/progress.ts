import { clean } from '@muster/platform/command';

const EVERY_MS = 100;

/** One line on a terminal that is written over as things go on. Elsewhere it shows nothing. */
export class ProgressLine {
  #describe: (() => string) | undefined;
  readonly #timer = process.stderr.isTTY ? setInterval(() => this.#draw(), EVERY_MS) : undefined;

  show(describe: () => string): void {
    this.#describe = describe;
  }

  end(): void {
    clearInterval(this.#timer);
    if (this.#timer && this.#describe) process.stderr.write('\r\x1b[K');
  }

  #draw(): void {
    if (this.#describe)
      process.stderr.write(`\r\x1b[K${clean(this.#describe()).slice(0, (process.stderr.columns || 80) - 1)}`);
  }
}
