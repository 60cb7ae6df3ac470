import { MusterError } from '@muster/contracts/core';

// Callers in plain JavaScript have no compiler to stop a slip, and a filter that is lost selects everything.

interface Shape {
  readonly expected: string;
  readonly mayBeEmpty?: boolean;
  fits(value: unknown): boolean;
}

const isText = (value: unknown): boolean => typeof value === 'string';

export const text: Shape = { expected: 'a string', fits: isText };
export const setting: Shape = { ...text, mayBeEmpty: true };
export const texts: Shape = { expected: 'a string or a list of them', fits: (value) => [value].flat().every(isText) };
export const flag: Shape = { expected: 'true or false', fits: (value) => typeof value === 'boolean' };
export const callback: Shape = { expected: 'a function', fits: (value) => typeof value === 'function' };
export const countUpTo = (most: number): Shape => ({
  expected: `a whole number from 1 to ${most}`,
  fits: (value) => typeof value === 'number' && Number.isInteger(value) && value >= 1 && value <= most,
});
export const abortSignal: Shape = {
  expected: 'an AbortSignal',
  fits: (value) => typeof value === 'object' && value !== null && 'aborted' in value,
};
export const moment: Shape = {
  expected: "a valid Date or a duration such as '15m'",
  fits: (value) => isText(value) || (value instanceof Date && !Number.isNaN(value.getTime())),
};

export function checkArgument(name: string, value: unknown, shape: Shape): void {
  if (!shape.fits(value)) throw new MusterError('invalid', `${name}: is not ${shape.expected}; give one`);
  const isEmpty = value === '' || (Array.isArray(value) && value.join() === '');
  if (isEmpty && !shape.mayBeEmpty) throw new MusterError('invalid', `${name}: is empty; give a value`);
}

export function checkObject(method: string, options: unknown): void {
  if (typeof options === 'object' && options !== null && !Array.isArray(options)) return;
  throw new MusterError('invalid', `the options of ${method} are not an object; write them as { name: value }`);
}

/** An option that is undefined counts as left out. */
export function checkOptions<T extends object>(method: string, options: T, shapes: Record<keyof T, Shape>): void {
  checkObject(method, options);
  const known = new Map<string, Shape>(Object.entries(shapes));
  for (const [name, value] of Object.entries(options)) {
    const shape = known.get(name);
    if (!shape) {
      throw new MusterError('invalid', `${name}: is not an option of ${method}; use ${[...known.keys()].join(', ')}`);
    }
    if (value !== undefined) checkArgument(name, value, shape);
  }
}
