import type { MemberRollSpec } from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import { DEFAULT_MESH, matchesSelector } from '@muster/domain/model';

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

/** The only namespaces that the two rolls can differ on, or undefined if that could be any. */
export function changedNames(a: MemberRollSpec, b: MemberRollSpec): string[] | undefined {
  const rulesOf = ({ members, memberSelectors, exclude }: MemberRollSpec): unknown[] => [
    entriesOf(members).patterns,
    memberSelectors,
    exclude,
  ];
  if (!isSame(rulesOf(a), rulesOf(b))) return undefined;
  const [before, after] = [entriesOf(a.members).names, entriesOf(b.members).names];
  return [...before, ...after].filter((name) => before.has(name) !== after.has(name));
}
