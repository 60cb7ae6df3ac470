import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { defineConfig } from 'vitest/config';

const { paths } = JSON.parse(readFileSync('tsconfig.base.json', 'utf8')).compilerOptions;
const alias = Object.entries(paths).map(([name, [file]]) => ({
  find: new RegExp(`^${name.replace('*', '([^/]+)')}$`),
  replacement: resolve(file).replace('*', () => '$1'),
}));

export default defineConfig({
  resolve: { alias },
  test: {
    include: ['{apps,libs,tools}/**/*.test.ts'],
    exclude: ['**/node_modules/**', '**/*.system.test.ts', 'apps/e2e/src/{containers,install}/**'],
    globalSetup: 'libs/testing/src/global-setup.ts',
    setupFiles: 'libs/testing/src/file-setup.ts',
    // Tests wait for conditions, so these limits only decide how soon a broken one gives up.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 45_000, interval: 10 } },
    // One for each core, and one that works while they wait for NATS.
    maxWorkers: availableParallelism() + 1,
    // Only for speed: a worker loads the services once, not for each file. No test depends on it.
    isolate: false,
  },
});
