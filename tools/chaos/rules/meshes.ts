import { entriesOf, type History } from '../history.ts';
import type { Trial } from './rule.ts';

const repeatsIn = (names: readonly string[]): string[] => names.filter((name, index) => names.indexOf(name) !== index);

/** It is put to the test when a namespace that two rolls name is admitted. */
export function* meshesAreDisjoint(history: History): Iterable<Trial> {
  for (const { wanted, admitted, at } of entriesOf(history, 'members')) {
    const [shared] = repeatsIn(admitted);
    if (shared !== undefined) yield { at, breach: `${shared} is in two meshes` };
    else if (repeatsIn(wanted).some((namespace) => admitted.includes(namespace))) yield { at };
  }
}
