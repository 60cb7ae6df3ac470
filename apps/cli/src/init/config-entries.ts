// The top-level entries of a nats.conf from `muster init`. The text around them is the admin's, and is left as it is.
import { MusterError } from '@muster/contracts/core';

const blockNamed = (name: string): RegExp => new RegExp(`^${name}: (\\{$[^]*?^\\})`, 'm');

/** NATS reads JSON as its own format, and JSON's quotes keep a `$` from being taken for a variable. */
export const formatEntries = (entries: object): string =>
  Object.entries(entries)
    .map(([name, value]) => `${name}: ${JSON.stringify(value, null, 2)}`)
    .join('\n');

export const hasEntry = (config: string, name: string): boolean => new RegExp(`^"?${name}\\b`, 'm').test(config);

export function readEntry(config: string, name: string): unknown {
  try {
    return JSON.parse(blockNamed(name).exec(config)?.[1] ?? '');
  } catch {
    // The parser's message would quote passwords.
    throw new MusterError(
      'invalid',
      `"${name}" in nats/nats.conf is not as "muster init" wrote it; make it JSON again, with no comments inside`,
    );
  }
}

/** Replaces a block that `readEntry` can read. */
export const setEntry = (config: string, name: string, value: unknown): string =>
  config.replace(blockNamed(name), () => formatEntries({ [name]: value }));
