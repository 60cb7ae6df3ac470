// Whether all comes to equal the truth, once the faults have healed.
import { SECOND } from '@muster/contracts/core';
import { entriesOf, type Entry } from '../history.ts';
import { trial, type Rule, type Trial } from './rule.ts';

const SETTLE_MS = 15 * SECOND;

function trialOf(name: string, entry: Entry & { type: 'settled' | 'compared' }, slackMs: number): Trial {
  const { healedAt, differences, at } = entry;
  if (differences.length > 0) return { at, breach: `${differences.length} remain, such as: ${differences[0]}` };
  return trial(at, at - healedAt <= SETTLE_MS + slackMs, `${name} agreed only after ${at - healedAt} ms`);
}

export const viewsSettle: Rule = (history, slackMs) =>
  entriesOf(history, 'settled').map((entry) => trialOf('the views', entry, slackMs));

export const agreementOf =
  (...views: readonly string[]): Rule =>
  (history, slackMs) =>
    entriesOf(history, 'compared').flatMap((entry) =>
      views.includes(entry.view) ? trialOf(entry.view, entry, slackMs) : [],
    );
