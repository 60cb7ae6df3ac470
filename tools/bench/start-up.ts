import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { percentile, waitFor, type Benchmark } from './benchmark.ts';
import { MUSTER_BIN, runMuster, scratchDir } from './processes.ts';

/** How long `muster --help` takes to answer, and `muster dev` to be ready on a store that it has used before. */
export const startUp: Benchmark = async ({ scope }) => {
  const help = Array.from({ length: 9 }, () => {
    const start = performance.now();
    execFileSync(process.execPath, [MUSTER_BIN, '--help']);
    return performance.now() - start;
  });

  const dataDir = await scratchDir(scope);
  async function timeDev(): Promise<number> {
    const dev = scope.child();
    const start = performance.now();
    runMuster(dev, ['dev', '--port', '0', '--data-dir', dataDir], console.error);
    await waitFor('muster dev to be ready', () => existsSync(join(dataDir, 'endpoints.json')), { limitMs: 60_000 });
    const took = performance.now() - start;
    await dev.end();
    return took;
  }
  await timeDev();
  return {
    helpSeconds: { muster: percentile(help, 50) / 1000 },
    devReadySeconds: { muster: (await timeDev()) / 1000 },
  };
};
