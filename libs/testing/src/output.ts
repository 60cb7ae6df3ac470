import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE } from '@muster/contracts/core';
import { showOnFailure } from './transcripts.ts';

type LogRecord = Readonly<Record<string, unknown>>;

/** What a process or a service has printed. A failed test shows its end. */
export interface Output {
  readonly lines: readonly string[];
  /** The lines so far that are JSON objects. */
  readonly logs: () => LogRecord[];
  /** The first line that matches, past or future. Rejects if the writer ends without one. */
  readonly waitForLine: (pattern: string | RegExp) => Promise<string>;
}

/** `lines` may still grow. `ended` says how the writer has ended. */
export function followOutput(title: string, lines: readonly string[], ended: Promise<string>): Output {
  showOnFailure(title, lines);
  let end: string | undefined;
  void ended.then((how) => (end = how));
  return {
    lines,
    logs: () => lines.map(parseLog).filter((record) => record !== undefined),
    async waitForLine(pattern) {
      for (const deadline = performance.now() + MINUTE; ; await sleep(10)) {
        const line = lines.find((line) => (typeof pattern === 'string' ? line.includes(pattern) : pattern.test(line)));
        if (line !== undefined) return line;
        if (end === undefined && performance.now() < deadline) continue;
        throw new Error(
          `${title} ${end ?? 'ran for a minute'} without printing ${String(pattern)}:\n${lines.join('\n')}`,
        );
      }
    },
  };
}

function parseLog(line: string): LogRecord | undefined {
  try {
    return line.startsWith('{') ? (JSON.parse(line) as LogRecord) : undefined;
  } catch {
    return undefined;
  }
}
