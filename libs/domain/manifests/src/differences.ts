import { isMap, isSame } from '@muster/contracts/core';
import { isList } from './document.ts';

/** A side that lacks the field has undefined. */
export type Difference = Readonly<{ path: string; before: unknown; after: unknown }>;

const isNamed = (item: unknown): item is { name: string } => isMap(item) && typeof item.name === 'string';

const stepTo = (key: string): string => (/^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`);

/** By the step that leads to each. A list of plain values is one field, and named items go by their names. */
function partsOf(value: unknown): Map<string, unknown> | undefined {
  if (isMap(value)) return new Map(Object.entries(value).map(([key, part]) => [stepTo(key), part]));
  if (!isList(value) || !value.some(isMap)) return undefined;
  const byName = new Map(value.filter(isNamed).map((item) => [`[${item.name}]`, item]));
  return byName.size === value.length ? byName : new Map(value.map((item, index) => [`[${index}]`, item]));
}

function compare(path: string, before: unknown, after: unknown): Difference[] {
  if (isSame(before, after)) return [];
  const [from, to] = [before, after].map((value) =>
    value === undefined ? new Map<string, unknown>() : partsOf(value),
  );
  const steps = from && to ? [...new Set([...from.keys(), ...to.keys()])] : [];
  const inner = steps.flatMap((step) => compare(path + step, from?.get(step), to?.get(step)));
  // They differ in their order, or one is empty and the other absent.
  return inner.length > 0 ? inner : [{ path, before, after }];
}

type Shown = Readonly<{ metadata: object; spec: object }>;

/** What a writer would change, field by field, between two resources as they are presented. */
export function differencesOf(before: Shown | undefined, after: Shown): Difference[] {
  const ownOf = (shown?: Shown): unknown[] => {
    const { labels = {}, annotations = {} } = (shown?.metadata ?? {}) as Record<string, unknown>;
    return [labels, annotations, shown?.spec ?? {}];
  };
  const [from, to] = [ownOf(before), ownOf(after)];
  return ['metadata.labels', 'metadata.annotations', 'spec'].flatMap((path, at) => compare(path, from[at], to[at]));
}
