// The tests that need Kubernetes, Consul, HAProxy, a browser or a NATS cluster, and an admin's long tasks.
import { defineConfig } from 'vitest/config';
import base from './vitest.config.js';

export default defineConfig({
  ...base,
  test: {
    ...base.test,
    include: ['{apps,libs,tools}/**/*.system.test.ts'],
    exclude: ['**/node_modules/**'],
    globalSetup: [base.test.globalSetup, 'libs/testing/src/system-setup.ts'],
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 75_000, interval: 25 } },
  },
});
