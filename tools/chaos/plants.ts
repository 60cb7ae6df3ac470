import type { Promised } from './checker.ts';

/** A bug that shows that the checker can fail. It is a change of the source's text, so the product has no trace of it. */
export interface Plant<Broken extends string = string> {
  readonly file: string;
  /** It must be in the file once. */
  readonly text: string;
  readonly replacement: string;
  /** Those that bring it out. */
  readonly faults: readonly string[];
  readonly breaks: Broken;
}

const WRITER = 'libs/platform/store/src/journal/writer.ts';
const WRITE = 'await this.#write(group);';

export const PLANTS = {
  'acknowledge-early': {
    file: WRITER,
    text: WRITE,
    replacement: `group.settle(); ${WRITE}`,
    faults: ['fill-store'],
    breaks: 'no acknowledged health report is lost',
  },
  // One in twenty of those with a failed check, so that the fleet still registers.
  'drop-batch': {
    file: WRITER,
    text: WRITE,
    replacement: `if (Math.random() > 0.05 || !group.records.some(({ value }) => value.state === 'unready')) ${WRITE}`,
    faults: ['none'],
    breaks: 'no acknowledged health report is lost',
  },
  // NATS ignores the header, so writes to the journal and to MUSTER_HEALTH have no condition.
  'skip-fence': {
    file: 'libs/platform/store/src/records.ts',
    text: "'Nats-Expected-Last-Sequence'",
    replacement: "'Unchecked-Last-Sequence'",
    faults: ['delay-writes'],
    breaks: 'each revision is stored once',
  },
} as const satisfies Record<string, Plant<Promised>>;
