import { messageOf, MusterError } from '@muster/contracts/core';
import { parseMeshRef, parseSelector, STATES } from '@muster/domain/model';
import { offer } from '@muster/platform/command';
import { oneOf } from '@muster/platform/runtime/settings';
import { Option } from 'commander';

/** A flag whose value is checked as it is read. `parse` throws with the cause and the cure. */
export function checkedFlag(flags: string, description: string, parse: (given: string) => unknown): Option {
  const option = new Option(flags, description);
  return option.argParser((given) => {
    try {
      // An unset shell variable must not widen a command to everything.
      if (given.trim() === '') throw new MusterError('usage', 'the value is empty');
      parse(given);
      return given;
    } catch (error) {
      throw new MusterError('usage', `${option.long ?? flags}: ${messageOf(error)}`);
    }
  });
}

/** A checked flag that takes items with commas between. Given again, it adds to them. */
export function listFlag(flags: string, description: string, parse: (given: string) => unknown): Option {
  const option = checkedFlag(flags, description, parse);
  const check = option.parseArg;
  return option.argParser((given, earlier?: string) => {
    check?.(given, earlier);
    return earlier === undefined ? given : `${earlier},${given}`;
  });
}

export const nameFlag = (flags: string, description: string): Option => checkedFlag(flags, description, String);

export const selectorFlag = (): Option =>
  checkedFlag('-l, --selector <labels>', 'select by labels, as in app=web,tier!=db', parseSelector);

export const meshFlag = (description: string): Option =>
  checkedFlag('--mesh <namespace/name>', description, parseMeshRef);

export const stateFlag = (description: string): Option => {
  const parse = (given: string): string[] => given.split(',').map((state) => oneOf('state', STATES).parse(state));
  return offer(listFlag('--state <states>', description, parse), STATES);
};

const TIMES = 'as in 03:00, 2026-01-05, "2026-01-05 03:00" or 8h';

export const sinceFlag = (description: string): Option => nameFlag('--since <time>', `${description}, ${TIMES}`);

export const untilFlag = (): Option => nameFlag('--until <time>', 'up to this time, in place of now');

export const outputFlag = (formats: readonly string[]): Option => {
  const description = `print as ${formats.join(', ').replace(/, (?=\w+$)/, ' or ')}`;
  const parse = (given: string): string => oneOf('format', formats).parse(given);
  return offer(checkedFlag('-o, --output <format>', description, parse), formats);
};

export const filesFlag = (description: string): Option => new Option('-f, --filename <paths...>', description);

export const recursiveFlag = (): Option => new Option('-R, --recursive', 'read the folders inside a folder too');
