// The tests that need a Docker engine: the compose stack, and one service's suite with NATS in a container.
import { readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';
import { parse } from 'yaml';
import base from './vitest.config.js';

const { image } = parse(readFileSync('docker-compose.yml', 'utf8')).services.nats;

export default defineConfig({
  ...base,
  test: {
    ...base.test,
    include: ['apps/e2e/src/containers/*.test.ts', 'apps/membership/src/membership.test.ts'],
    exclude: [],
    globalSetup: [],
    env: { NO_COLOR: '1', TEST_NATS_IMAGE: image },
    testTimeout: 300_000,
    // The first run builds the images.
    hookTimeout: 1_200_000,
    expect: { poll: { timeout: 90_000, interval: 250 } },
    maxWorkers: 1,
  },
});
