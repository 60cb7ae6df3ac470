import { DAY, HOUR, isMap, MINUTE, SECOND } from '@muster/contracts/core';

export const isList = (value: unknown): value is readonly unknown[] => Array.isArray(value);

/** The value at a path such as `spec.template.service`. */
export const valueAt = (value: unknown, path: string): unknown =>
  path.split('.').reduce((part, key) => (isMap(part) ? part[key] : undefined), value);

export function listAt(item: object, path: string): readonly unknown[] {
  const value = valueAt(item, path);
  return isList(value) ? value : [];
}

/** Any JSON value in a few words: `a,b` for a list and `k=v` for a map. */
export function brief(value: unknown): string {
  if (typeof value === 'string') return value;
  if (typeof value === 'number') return String(value);
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (isList(value)) return value.map(brief).join(',');
  const entries = Object.entries(isMap(value) ? value : {});
  return entries.map(([key, part]) => `${key}=${brief(part)}`).join(',');
}

export const textAt = (value: unknown, path: string): string => brief(valueAt(value, path));

/** A span of time as people read it: 45s, 5m12s, 3h, 2d4h. */
export function span(ms: number): string {
  const inUnits = (large: number, name: string, small: number, smallName: string): string => {
    const [whole, rest] = [Math.floor(ms / large), Math.floor((ms % large) / small)];
    return `${whole}${name}${whole < 10 && rest > 0 ? `${rest}${smallName}` : ''}`;
  };
  if (ms >= DAY) return inUnits(DAY, 'd', HOUR, 'h');
  if (ms >= HOUR) return inUnits(HOUR, 'h', MINUTE, 'm');
  if (ms >= MINUTE) return inUnits(MINUTE, 'm', SECOND, 's');
  // Clocks differ, so a time may seem to lie a little ahead.
  return `${Math.max(0, Math.floor(ms / SECOND))}s`;
}

/** Empty if `time` is none. */
export function age(time: unknown, now: number): string {
  const then = Date.parse(brief(time));
  return Number.isNaN(then) ? '' : span(now - then);
}

/** In the order that people count: web-2 comes before web-10. */
export const naturalKey = (name: string): string => name.replace(/\d+/g, (digits) => digits.padStart(20, '0'));

export function size(bytes: number): string {
  const [unit, inUnit] = bytes < 1e6 ? ['kB', 1e3] : bytes < 1e9 ? ['MB', 1e6] : ['GB', 1e9];
  return `${Number((bytes / inUnit).toFixed(1))} ${unit}`;
}
