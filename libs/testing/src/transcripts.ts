import { onCleanup } from './cleanup.ts';

const SHOWN_LINES = 40;

const transcripts = new Set<Readonly<{ title: string; lines: readonly string[] }>>();

/** Shows the end of `lines`, which may still grow, if a test fails before the caller's clean-up. */
export function showOnFailure(title: string, lines: readonly string[]): void {
  const transcript = { title, lines };
  transcripts.add(transcript);
  onCleanup(() => void transcripts.delete(transcript));
}

export const recentOutput = (): string =>
  [...transcripts].map(({ title, lines }) => [`── ${title}`, ...lines.slice(-SHOWN_LINES)].join('\n')).join('\n\n');
