import type { MemberRollSpec } from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import { DEFAULT_MESH, matchesSelector, type Selection, type Traits } from '@muster/domain/model';

/** These join only by their own names, never by a pattern or a selector. */
const SYSTEM_NAMESPACES = ['kube', 'kube-*', 'openshift', 'openshift-*', 'ibm-*', DEFAULT_MESH.namespace];
/** Kubernetes gives every namespace this label, and selectors rely on it. */
const NAME_LABEL = 'kubernetes.io/metadata.name';

interface Entries {
  readonly names: ReadonlySet<string>;
  readonly patterns: readonly string[];
}

const isPattern = (entry: string): boolean => entry.includes('*');

/** Takes each part at its first place. A regular expression could backtrack for minutes on `*a*a*a*…`. */
export function matchesPattern(pattern: string, name: string): boolean {
  const [first = '', ...middle] = pattern.split('*');
  const last = middle.pop();
  if (last === undefined) return name === first;
  let at = first.length;
  for (const part of middle) {
    const found = name.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return name.startsWith(first) && name.endsWith(last) && at <= name.length - last.length;
}

const sorted = new WeakMap<readonly string[], Entries>();

/** Remembered for each list, so that asking about one namespace costs the same however long the list is. */
function entriesOf(list: readonly string[]): Entries {
  const entries = sorted.get(list) ?? {
    names: new Set(list.filter((entry) => !isPattern(entry))),
    patterns: list.filter(isPattern),
  };
  sorted.set(list, entries);
  return entries;
}

function covers(list: readonly string[], name: string): boolean {
  const { names, patterns } = entriesOf(list);
  return names.has(name) || patterns.some((pattern) => matchesPattern(pattern, name));
}

export const isSystemNamespace = (name: string): boolean => covers(SYSTEM_NAMESPACES, name);

export const excludes = ({ exclude }: MemberRollSpec, name: string): boolean => covers(exclude, name);

export function wants(roll: MemberRollSpec, name: string, labels: Readonly<Record<string, string>>): boolean {
  if (excludes(roll, name)) return false;
  if (entriesOf(roll.members).names.has(name)) return true;
  if (isSystemNamespace(name)) return false;
  const isSelected = roll.memberSelectors.some((each) => matchesSelector(each, { ...labels, [NAME_LABEL]: name }));
  return isSelected || covers(roll.members, name);
}

/** The namespaces that the roll wants by name, whether or not they exist. */
export const namesOn = (roll: MemberRollSpec): string[] =>
  [...entriesOf(roll.members).names].filter((name) => !excludes(roll, name));

/** The starts of a name that end in a hyphen. Patterns are looked up by those, as `team-a-*` is by `team-a-`. */
const stemsOf = (name: string): string[] => [...name.matchAll(/-/g)].map(({ index }) => name.slice(0, index + 1));

export const traitsOfNamespace = (name: string, labels: Traits['labels']): Traits => ({
  labels: { ...labels, [NAME_LABEL]: name },
  fields: { name, stem: stemsOf(name), kind: 'Namespace' },
});

const selectionsOfPatterns = (list: readonly string[]): Selection[] =>
  entriesOf(list).patterns.map((pattern) => ({
    fields: { stem: stemsOf(pattern.slice(0, pattern.indexOf('*'))).at(-1), kind: 'Namespace' },
  }));

const selectionsOfRules = ({ members, memberSelectors }: MemberRollSpec): Selection[] => [
  ...selectionsOfPatterns(members),
  ...memberSelectors.map((selector) => ({ selector, fields: { kind: 'Namespace' } })),
];

/** For an index. Every namespace that the roll wants matches one of these, and a few others may. */
export const selectionsOf = (roll: MemberRollSpec): Selection[] => [
  ...(entriesOf(roll.members).names.size > 0 ? [{ fields: { name: [...entriesOf(roll.members).names] } }] : []),
  ...selectionsOfRules(roll),
];

/** The only namespaces that the two rolls can differ on: those of the names, and those that a selection matches. */
export function changedBetween(a: MemberRollSpec, b: MemberRollSpec): { names: string[]; selections: Selection[] } {
  const [before, after] = [entriesOf(a.members), entriesOf(b.members)];
  const names = [...before.names, ...after.names];
  if (isSame([before.patterns, a.memberSelectors, a.exclude], [after.patterns, b.memberSelectors, b.exclude])) {
    return { names: names.filter((name) => before.names.has(name) !== after.names.has(name)), selections: [] };
  }
  // The default mesh has this one without asking for it, unless it is excluded.
  return { names: [...names, 'default'], selections: [a, b].flatMap(selectionsOfRules) };
}
