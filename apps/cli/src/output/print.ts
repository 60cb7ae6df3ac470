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

/** As `printData`, a part at a time, since the whole text would take many times the memory of the items. */
export async function printList(format: string, list: Readonly<{ items: readonly object[] }>): Promise<void> {
  const { items } = list;
  const [toText, opening, closing, comma] =
    format === 'yaml' ? [await loadYaml(), 'items:\n', '', ''] : [toJson, '{\n  "items": [\n', '\n  ]\n}', ','];
  for (let at = 0; at === 0 || at < items.length; at += ITEMS_AT_ONCE) {
    const some = items.slice(at, at + ITEMS_AT_ONCE);
    const text = at === 0 ? toText({ ...list, items: some }) : toText({ items: some }).slice(opening.length);
    print(at + ITEMS_AT_ONCE >= items.length ? text : text.slice(0, text.length - closing.length) + comma);
  }
}

export const count = (amount: number, thing: string): string => `${amount} ${thing}${amount === 1 ? '' : 's'}`;
