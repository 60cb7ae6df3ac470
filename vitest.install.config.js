// The tests that install the package as its users do. They need the npm registry, and micromamba for each Node.
import { defineConfig } from 'vitest/config';
import base from './vitest.config.js';

export default defineConfig({
  ...base,
  test: {
    ...base.test,
    include: ['apps/e2e/src/install/*.test.ts'],
    exclude: [],
    env: { NO_COLOR: '1' },
    // An install from git fetches all that the build needs.
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
