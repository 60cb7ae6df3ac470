import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';

const { paths } = JSON.parse(readFileSync('tsconfig.base.json', 'utf8')).compilerOptions;

/** Each of these takes minutes, so a run that ended with one would leave the other workers idle. */
const LONGEST = /bridge\/src\/(workloads|meshes|bridge|repairs\/repairs)\.test/;

class LongestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => (LONGEST.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  resolve: { alias: Object.fromEntries(Object.entries(paths).map(([name, [file]]) => [name, resolve(file)])) },
  test: {
    include: ['{apps,libs,tools}/**/*.test.ts'],
    exclude: ['**/node_modules/**', 'apps/e2e/src/{containers,install}/**'],
    globalSetup: 'libs/testing/src/global-setup.ts',
    setupFiles: 'libs/testing/src/file-setup.ts',
    // Tests wait for conditions, so these limits only decide how soon a broken one gives up.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 75_000, interval: 25 } },
    // Most tests wait on other processes, so more workers than cores pays.
    maxWorkers: 5,
    sequence: { sequencer: LongestFirst },
    // Loading the contracts anew for each file would cost a minute. So a file must leave no mock behind.
    isolate: false,
  },
});
