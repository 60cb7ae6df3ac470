import { isIP } from 'node:net';
import { messageOf, MusterError, parseDuration } from '@muster/contracts/core';

/** How a setting's text is read. `parse` throws with the cause and the cure. */
export interface Format<T> {
  /** The word for the value in `--help`. A switch has none. */
  readonly placeholder?: string;
  /** It takes items with commas between, so a flag that is given again adds to them. */
  readonly isList?: boolean;
  /** All that it takes, if that is a few words. */
  readonly words?: readonly string[];
  parse(text: string): T;
}

export interface Setting<T> {
  readonly format: Format<T>;
  readonly description: string;
  /** As a user would write it. */
  readonly fallback?: string;
  /** Another tool's variable for the same thing. Muster's own wins over it. */
  readonly foreignVariable?: string;
}

/** The setting `cleanupAfter` is the flag `--cleanup-after` and the variable `MUSTER_CLEANUP_AFTER`. */
export type Settings<Values> = { readonly [Name in keyof Values]: Setting<Values[Name]> };

export type ValuesOf<All> = { readonly [Name in keyof All]: All[Name] extends Setting<infer T> ? T : never };

export function setting<T>(format: Format<T>, description: string): Setting<T | undefined>;
export function setting<T>(format: Format<T>, description: string, fallback: string): Setting<T>;
export function setting<T>(format: Format<T>, description: string, fallback?: string): Setting<T> {
  return { format, description, fallback };
}

export const flagOf = (name: string): string => `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
export const variableOf = (name: string): string => `MUSTER_${name.replace(/[A-Z]/g, '_$&').toUpperCase()}`;

/** The flags of a command line, by their settings' names. */
export type Flags = Readonly<Record<string, string | boolean | undefined>>;

/** A flag wins over a variable, and that over the default. An empty variable counts as unset. */
export function readSettings<Values>(
  settings: Settings<Values>,
  flags: Flags,
  env: NodeJS.ProcessEnv = process.env,
): Values {
  const values = Object.entries<Setting<unknown>>(settings).map(([name, { format, fallback, foreignVariable }]) => {
    const flag = flags[name]?.toString();
    const variable = [variableOf(name), foreignVariable].find((candidate) => candidate && env[candidate]);
    const given = flag ?? (variable === undefined ? fallback : env[variable]);
    try {
      return [name, given === undefined ? undefined : format.parse(given)];
    } catch (error) {
      throw new MusterError(
        'usage',
        `${flag === undefined ? (variable ?? variableOf(name)) : flagOf(name)}: ${messageOf(error)}`,
      );
    }
  });
  return Object.fromEntries(values) as Values;
}

function refuse(given: string, wanted: string): never {
  throw new MusterError('usage', `${JSON.stringify(given)} is not ${wanted}`);
}

export const text = (placeholder: string): Format<string> => ({ placeholder, parse: (given) => given });

export const wholeNumber = (least: number, most: number, placeholder = 'number'): Format<number> => ({
  placeholder,
  parse: (given) =>
    /^\d+$/.test(given) && Number(given) >= least && Number(given) <= most
      ? Number(given)
      : refuse(given, `a whole number from ${least} to ${most}`),
});

export const port = wholeNumber(0, 65535, 'port');

/** Gives milliseconds. */
export const duration: Format<number> = { placeholder: 'duration', parse: parseDuration };

/** For a setting that another tool gives as a bare number of seconds. */
export const secondsOrDuration: Format<number> = {
  placeholder: 'duration',
  parse: (given) => parseDuration(/^\d+$/.test(given) ? `${given}s` : given),
};

export const ipAddress: Format<string> = {
  placeholder: 'address',
  parse: (given) =>
    isIP(given) !== 0 && !given.includes('%') ? given : refuse(given, 'an IP address; write one like 0.0.0.0'),
};

export const oneOf = <Word extends string>(placeholder: string, words: readonly Word[]): Format<Word> => ({
  placeholder,
  words,
  parse: (given) => words.find((word) => word === given) ?? refuse(given, `one of ${words.join(', ')}`),
});

export const toggle: Format<boolean> = {
  parse: (given) => /^(true|1)$/i.test(given) || (/^(false|0)$/i.test(given) ? false : refuse(given, 'true or false')),
};

export const logSettings: Settings<{ logLevel: string }> = {
  logLevel: setting(oneOf('level', ['debug', 'info', 'warn', 'error', 'silent']), 'how much to log', 'info'),
};
