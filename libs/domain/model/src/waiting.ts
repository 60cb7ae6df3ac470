import type { HealthEvent } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import { STATES } from './workloads.ts';

/** Every selected workload has one of the states, or so many of them are routable. */
export type Goal = Readonly<{ states: readonly string[] } | { routable: number | 'all' }>;

type Seen = Pick<HealthEvent, 'workload' | 'state' | 'routable' | 'reason'>;

const MOST_NAMED = 5;

export function parseGoal(text: string): Goal {
  const [, field, value = ''] = /^\s*(\w+)\s*=\s*(.*?)\s*$/.exec(text) ?? [];
  if (field === 'routable' && /^(all|\d{1,9})$/.test(value))
    return { routable: value === 'all' ? value : Number(value) };
  const states = value.split(',').map((state) => state.trim());
  if (field === 'state' && states.every((state) => STATES.some((known) => known === state))) return { states };
  const cure = `write routable=3, routable=all, or state= with any of ${STATES.join(', ')}`;
  throw new MusterError('invalid', `${JSON.stringify(text)} is nothing to wait for; ${cure}`);
}

/** How far the selected workloads are from a goal, kept up one change at a time. */
export class Progress {
  readonly #counted = new Set<string>();
  readonly #others = new Map<string, Seen>();

  constructor(private readonly goal: Goal) {}

  /** `routable=0` waits for none, and any other number for at least so many. */
  get isMet(): boolean {
    const { goal } = this;
    const [counted, others] = [this.#counted.size, this.#others.size];
    if ('states' in goal) return others === 0 && (counted > 0 || goal.states.includes('removed'));
    if (goal.routable === 'all') return others === 0 && counted > 0;
    return goal.routable === 0 ? counted === 0 : counted >= goal.routable;
  }

  /** `isSelected` is false for one that has left the selection. */
  take(event: Seen & Pick<HealthEvent, 'namespace'>, isSelected = true): void {
    const { namespace, workload, state, routable, reason } = event;
    const key = `${namespace}/${workload}`;
    this.#counted.delete(key);
    this.#others.delete(key);
    if (!isSelected || state === 'removed') return;
    if ('states' in this.goal ? this.goal.states.includes(state) : routable) this.#counted.add(key);
    else this.#others.set(key, { workload, state, routable, reason });
  }

  clear(): void {
    this.#counted.clear();
    this.#others.clear();
  }

  /** How things stand, and what is missing. */
  describe(): string {
    const { goal } = this;
    const [counted, others] = [this.#counted.size, this.#others.size];
    if (counted + others === 0) return 'no workload matches';
    const wanted = 'routable' in goal && goal.routable !== 'all' && !this.isMet ? `, not ${goal.routable}` : '';
    const tally = `${counted} of ${counted + others} ${'states' in goal ? goal.states.join(' or ') : 'routable'}${wanted}`;
    if (this.isMet || ('routable' in goal && goal.routable === 0)) return tally;
    const named: string[] = [];
    for (const { workload, state, reason } of this.#others.values())
      if (named.push(`${workload} is ${state}${reason && ` (${reason})`}`) === MOST_NAMED) break;
    return [tally, ...named, ...(others > MOST_NAMED ? [`and ${others - MOST_NAMED} more`] : [])].join('; ');
  }
}
