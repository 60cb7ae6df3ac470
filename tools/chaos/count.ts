import { InvalidArgumentError } from 'commander';

/** Reads a flag's value. */
export function count(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number.');
}
