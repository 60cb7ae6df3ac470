import { clean, cleanLines } from '@muster/platform/command';

const ITEMS_AT_ONCE = 50;

/** Writes lines that are already safe to standard output. */
export function print(lines: string | readonly string[]): void {
  const all = [lines].flat();
  if (all.length > 0) process.stdout.write(`${all.join('\n')}\n`);
}

/** Tells the user something on standard error, where it does not disturb a pipe. */
export function tell(message: string): void {
  process.stderr.write(`${clean(message)}\n`);
}

/** Reports a failure that does not end the command, which will exit with 1. */
export function complain(message: string): void {
  process.stderr.write(`error: ${cleanLines(message)}\n`);
  process.exitCode = 1;
}

export const toJsonLine = (value: unknown): string => clean(JSON.stringify(value));

export const toJson = (value: unknown): string => cleanLines(JSON.stringify(value, null, 2));

/** The library is large, so only a command that prints YAML loads it. */
export const loadYaml = async (): Promise<(value: unknown) => string> => (await import('./yaml.ts')).toYaml;

/** Prints the value in the format of `-o json` or `-o yaml`. */
export async function printData(format: string, value: unknown): Promise<void> {
  print(format === 'yaml' ? (await loadYaml())(value) : toJson(value));
}

/** As `printData`. YAML goes a part at a time, since its library takes many times the memory of what it writes. */
export async function printList(format: string, list: Readonly<{ items: readonly object[] }>): Promise<void> {
  const { items } = list;
  if (format !== 'yaml') return printData(format, list);
  const toYaml = await loadYaml();
  print(toYaml({ ...list, items: items.slice(0, ITEMS_AT_ONCE) }));
  for (let at = ITEMS_AT_ONCE; at < items.length; at += ITEMS_AT_ONCE)
    print(toYaml({ items: items.slice(at, at + ITEMS_AT_ONCE) }).slice('items:\n'.length));
}

export const count = (amount: number, thing: string): string => `${amount} ${thing}${amount === 1 ? '' : 's'}`;
