import { PLANTS as OF_CHAOS_RUNS, type Plant } from '../chaos/plants.ts';
import type { FaultKind } from './faults/index.ts';
import type { Promised } from './promises.ts';

type SimulatedPlant = Plant<Promised> & Readonly<{ faults: readonly FaultKind[] }>;

function fromChaosRuns(name: string, faults: readonly FaultKind[]): Record<string, Plant<Promised>> {
  const plant = OF_CHAOS_RUNS[name];
  return plant ? { [name]: { ...plant, faults } } : {};
}

const OWN: Readonly<Record<string, SimulatedPlant>> = {};

export const PLANTS: Readonly<Record<string, Plant<Promised>>> = {
  ...fromChaosRuns('acknowledge-early', ['lose-power']),
  ...fromChaosRuns('drop-batch', ['pause-agent']),
  ...fromChaosRuns('skip-fence', ['pause-service', 'cut-service']),
  ...OWN,
};
