import { defineConfig } from 'vitest/config';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';

const { paths } = JSON.parse(readFileSync('tsconfig.base.json', 'utf8')).compilerOptions;

export default defineConfig({
  resolve: { alias: Object.fromEntries(Object.entries(paths).map(([name, [file]]) => [name, resolve(file)])) },
  test: {
    include: ['{apps,libs,tools}/**/*.test.ts'],
    exclude: ['**/node_modules/**', 'apps/e2e/src/containers/**'],
    globalSetup: 'libs/testing/src/global-setup.ts',
    setupFiles: 'libs/testing/src/file-setup.ts',
    // Tests wait for conditions, so these limits only decide how soon a broken one gives up.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
    // Most tests wait on other processes, so more workers than cores pays.
    maxWorkers: 3,
  },
});
