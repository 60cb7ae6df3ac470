import { messageOf, systemCodeOf } from '@muster/contracts/core';
import type { Problem } from '../problems.ts';

/** Of an agent's file, or one in HCL. A caller need not read more than one byte past a limit. */
export const LARGEST_FILE_BYTES = 8 * 1024 * 1024;
/** Of a file of manifests, which may be the export of a whole fleet. */
export const LARGEST_MANIFESTS_BYTES = 384 * 1024 * 1024;

/** Ends the reading of a whole file. */
export class UnreadableFileError extends Error {
  override readonly name = 'UnreadableFileError';

  constructor(
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }
}

const SYSTEM_CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'does not exist; check the path',
  ENOTDIR: 'does not exist; check the path',
  EISDIR: 'is a folder; give a file',
  EACCES: 'may not be read by this user; check its permissions',
};

/** Words what the file system or `textOfFile` has thrown. */
export function unreadable(file: string, error: unknown): Problem {
  if (error instanceof UnreadableFileError) return { file, line: error.line, field: '', message: error.message };
  return {
    file,
    field: '',
    message: SYSTEM_CAUSES[systemCodeOf(error) ?? ''] ?? `cannot be read: ${messageOf(error)}`,
  };
}

/** Without a byte-order mark, UTF-16 shows by the zero half of its first character, which is ASCII in YAML. */
function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || first === 0) return 'utf-16be';
  return 'utf-8';
}

export function breaksIn(text: string, start: number, end: number): number {
  const part = text.slice(start, end);
  let breaks = 0;
  for (let at = part.indexOf('\n'); at >= 0; at = part.indexOf('\n', at + 1)) breaks++;
  return breaks;
}

const lineAt = (text: string, offset: number): number => 1 + breaksIn(text, 0, offset);

function decode(bytes: Uint8Array): string {
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const text = new TextDecoder(encoding).decode(bytes);
    const message = `holds bytes that are not ${encoding.toUpperCase()}; save the file as UTF-8`;
    throw new UnreadableFileError(message, lineAt(text, text.indexOf('\uFFFD')));
  }
}

export function requireAtMost(largestBytes: number, bytes: number): void {
  if (bytes > largestBytes)
    throw new UnreadableFileError(`is larger than ${largestBytes / 2 ** 20} MiB; split it into several files`);
}

/** The file's text, with plain line ends and no byte-order marks. */
export function textOfFile(bytes: Uint8Array, largestBytes = LARGEST_FILE_BYTES): string {
  requireAtMost(largestBytes, bytes.length);
  // Files that were joined with cat have a mark wherever one of them began.
  const text = decode(bytes)
    .replace(/\r\n?/g, '\n')
    .replace(/^\uFEFF/gm, '');
  const zero = text.indexOf('\0');
  if (zero >= 0) throw new UnreadableFileError('is not text; give a YAML or JSON file in UTF-8', lineAt(text, zero));
  return text;
}
