import type { HealthEvent, OutputProgress } from '@muster/contracts';

export type Output = OutputProgress & Readonly<{ service: string }>;

export interface DrainFacts {
  /** The workloads that the maintenance selects. */
  readonly selected: readonly Pick<HealthEvent, 'namespace' | 'workload' | 'state'>[];
  /** Of the latest of their events. */
  readonly epoch: string;
  readonly sequence: number;
  readonly outputs: readonly Output[];
}

const MOST_NAMED = 5;

/** What must still happen before no traffic reaches the workloads. */
export function evaluateDrain({ selected, epoch, sequence, outputs }: DrainFacts): string[] {
  const waiting = selected.filter(({ state }) => state !== 'maintenance').map(({ workload }) => workload);
  if (waiting.length > 0) return [`${waiting.slice(0, MOST_NAMED).join(', ')} to enter it`];
  const keys = new Set(selected.map(({ namespace, workload }) => `${namespace}/${workload}`));
  return outputs.flatMap((output) => {
    const name = `${output.service} ${output.replica}`;
    if (output.epoch !== epoch || output.position < sequence) return `${name} to take it up`;
    const open = output.connections.filter(({ namespace, workload }) => keys.has(`${namespace}/${workload}`));
    const count = open.reduce((sum, each) => sum + each.count, 0);
    return count === 0 ? [] : `${count} connection${count === 1 ? '' : 's'} of ${name} to end`;
  });
}
