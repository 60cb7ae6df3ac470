import type { Promised } from './checker.ts';

/** A change of the source's text, so the product has no trace of it. */
export interface Edit {
  readonly file: string;
  /** It must be in the file once. */
  readonly text: string;
  readonly replacement: string;
}

/** A bug that shows that the checker can fail. */
export interface Plant<Broken extends string = string> extends Edit {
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
  'ignore-dependency': {
    file: 'libs/domain/remediation/src/verdict.ts',
    text: 'target.dependencies?.down',
    replacement: 'undefined',
    faults: ['none'],
    breaks: 'nothing is repaired while its dependency is down',
  },
  // A new leader does not read the incidents that are open.
  'forget-incidents': {
    file: 'apps/incidents/src/review.ts',
    text: 'view.unresolved();',
    replacement: 'view.unresolved().filter(({ metadata }) => Date.parse(metadata.creationTimestamp) >= ledSince);',
    faults: ['none'],
    breaks: 'every outage is in one Incident',
  },
  'route-unready': {
    file: 'libs/domain/traffic/src/routing.ts',
    text: 'if (routable) return',
    replacement: "if (routable || state === 'unready') return",
    faults: ['none'],
    breaks: 'every output agrees after healing',
  },
} as const satisfies Record<string, Plant<Promised>>;
