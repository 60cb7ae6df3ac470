import { Step } from '@muster/contracts';
import { isMap, SECOND } from '@muster/contracts/core';
import { describeStep } from '@muster/domain/remediation';
import { clean, cleanLines } from '@muster/platform/command';
import type { ApiObject } from '@muster/sdk/client';
import { colourOf, paint } from '../output/colour.ts';
import { indent } from '../output/outline.ts';
import { field, type Column } from '../output/table.ts';
import { listAt, span, textAt, valueAt } from '../output/values.ts';

/** The steps of a policy or a repair, each in a few words. */
export const stepsOf = (item: object): string[] =>
  listAt(item, 'spec.steps')
    .filter(isMap)
    .map((step) => describeStep(Step.create(step)));

/** The most pressing thing that a policy's conditions say. */
export function troubleOf(policy: object): string {
  const trouble = listAt(policy, 'status.conditions').find(
    (condition) =>
      textAt(condition, 'status') === (textAt(condition, 'type') === 'RemediationAllowed' ? 'False' : 'True'),
  );
  return textAt(trouble, 'message');
}

export function modeOf(policy: object): string {
  if (valueAt(policy, 'spec.paused') === true) return 'paused';
  return valueAt(policy, 'spec.dryRun') === true ? 'dry-run' : 'live';
}

export const REPAIR_PROGRESS_COLUMNS: readonly Column[] = [
  field('WORKLOAD', 'spec.workload'),
  field('POLICY', 'spec.policy'),
  field('ATTEMPT', 'spec.attempt'),
  { title: 'STEP', cell: (repair) => `${listAt(repair, 'status.steps').length}/${stepsOf(repair).length}` },
  field('MESSAGE', 'status.message', { prose: true }),
];

export const outcomeOf = (repair: object): string => textAt(repair, 'status.outcome') || 'active';

function recordLines(record: unknown, now: number): string[] {
  const text = (name: string): string => textAt(record, name);
  const ms = Math.max(0, (Date.parse(text('ended')) || now) - Date.parse(text('started')));
  const took = ms < SECOND ? `${ms}ms` : span(ms);
  const facts = [
    `${text('ended') === '' ? 'for' : 'took'} ${took}`,
    text('agent') && `agent ${text('agent')}`,
    Number(text('tries')) > 1 ? `${text('tries')} tries` : '',
    text('ended') === '' && text('deadline') !== '' ? `times out at ${text('deadline')}` : '',
  ];
  const output = text('output').trimEnd().replace(/\r$/gm, '');
  return [
    clean(`started ${text('started')}, ${facts.filter((fact) => fact !== '').join(', ')}`),
    ...(text('message') === '' ? [] : [clean(text('message'))]),
    ...(output === '' ? [] : cleanLines(output).split('\n')).map((line) => `${paint('dim', '|')} ${line}`),
  ];
}

/** Each step of a repair, with what became of it and what it printed. */
export function stepLines(repair: ApiObject, now: number): string[] {
  const records = listAt(repair, 'status.steps');
  return stepsOf(repair).flatMap((step, index) => {
    const record = records[index];
    const state = clean(textAt(record, 'state')) || 'not begun';
    const title = `${index + 1}. ${clean(step)}: ${paint(colourOf(state), state)}`;
    return [title, ...(record === undefined ? [] : indent(recordLines(record, now)).map((line) => ` ${line}`))];
  });
}
