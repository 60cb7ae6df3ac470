import type { Draft, Step } from '@muster/contracts';
import { describeStep } from '@muster/domain/remediation/terms';
import type { VNode } from 'preact';
import type { Repair } from '../data/shapes.ts';
import { DryRun } from './page.tsx';
import { Status, type Look } from './status.tsx';

const OUTCOME_LOOKS: Partial<Record<string, Look>> = { '': 'busy', recovered: 'good', replaced: 'good', failed: 'bad' };

export const outcomeOf = ({ status }: Repair): string => status.outcome || 'under way';

export const Outcome = ({ repair }: { readonly repair: Repair }): VNode => (
  <span>
    <Status look={repair.spec.dryRun ? 'idle' : (OUTCOME_LOOKS[repair.status.outcome] ?? 'idle')}>
      {outcomeOf(repair)}
    </Status>
    <DryRun dryRun={repair.spec.dryRun} />
  </span>
);

/** A step's handler has all its fields but those that are empty, which its description does not use. */
export const nameOf = (step: Draft<Step>): string => describeStep(step as Step);

export function StepState({ repair: { status }, place }: { readonly repair: Repair; readonly place: number }): VNode {
  const state = status.steps[place]?.state;
  if (state === undefined) return <Status look="idle">{status.outcome === '' ? 'not yet' : 'not run'}</Status>;
  if (state === 'failed' || state === 'timed-out') return <Status look="bad">{state}</Status>;
  return <Status look={OUTCOME_LOOKS[status.outcome] ?? 'idle'}>{state}</Status>;
}
