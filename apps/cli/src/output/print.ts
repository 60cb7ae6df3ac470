import { clean, cleanLines } from './text.ts';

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

/** Returns a function that gives a value's YAML, without the last line break. */
export async function loadYaml(): Promise<(value: unknown) => string> {
  const { Document, visit } = await import('yaml');
  return (value) => {
    // Tools that read YAML 1.1 take a bare `no` or `on` for a boolean.
    const document = new Document(value, { aliasDuplicateObjects: false, compat: 'yaml-1.1' });
    visit(document, {
      Scalar(_, scalar) {
        // Only between double quotes does an escape stand for the character.
        if (typeof scalar.value === 'string' && clean(scalar.value) !== scalar.value) scalar.type = 'QUOTE_DOUBLE';
      },
    });
    return cleanLines(document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }).slice(0, -1));
  };
}

/** Prints the value in the format of `-o json` or `-o yaml`. */
export async function printData(format: string, value: unknown): Promise<void> {
  print(format === 'yaml' ? (await loadYaml())(value) : toJson(value));
}

export const count = (amount: number, thing: string): string => `${amount} ${thing}${amount === 1 ? '' : 's'}`;
