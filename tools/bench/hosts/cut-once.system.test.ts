import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';

const hasNamespaces = spawnSync('unshare', ['--net', 'ip', 'link', 'set', 'lo', 'up']).status === 0;

it.skipIf(!hasNamespaces)('tells a dead host from a stopped agent, on real links', async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [
    '--import',
    'tsx',
    `${import.meta.dirname}/cut-once.ts`,
  ]);
  const { connected, states } = JSON.parse(stdout);
  expect(connected).toMatchObject({ reason: 'HostUnreachable', message: expect.stringMatching(/agents vm-\d, vm-\d/) });
  expect(states).not.toContain('unknown');
});
