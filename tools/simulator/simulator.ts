import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { Scope } from '@muster/platform/runtime';
import { bundle } from '../chaos/plant.ts';
import type { Plant } from '../chaos/plants.ts';
import type { Outcome, Plan } from './run.ts';

/** Bundles the services, with the bug if there is one, for a thread that lasts as long as the scope and runs one plan at a time. */
export async function startSimulator(scope: Scope, plant?: Plant): Promise<(plan: Plan) => Promise<Outcome>> {
  const folder = mkdtempSync(join(tmpdir(), 'muster-simulator-'));
  scope.defer(() => rmSync(folder, { recursive: true, force: true }));
  // With no variables, since the services would take their settings from them.
  const worker = new Worker(await bundle('tools/simulator/worker.ts', folder, plant ? [plant] : []), {
    env: {},
    execArgv: [],
  });
  scope.defer(() => worker.terminate());
  return async (plan) => {
    worker.postMessage(plan);
    const [outcome] = (await once(worker, 'message')) as [Outcome];
    return outcome;
  };
}
