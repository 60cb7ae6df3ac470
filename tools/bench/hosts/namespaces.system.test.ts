import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';

const hasNamespaces = spawnSync('unshare', ['--net', 'ip', 'link', 'set', 'lo', 'up']).status === 0;

/** A script runs in a network of its own, which a test's process cannot enter. */
async function outcomeOf(script) {
  const { stdout } = await promisify(execFile)(process.execPath, [
    '--import',
    'tsx',
    `${import.meta.dirname}/${script}`,
  ]);
  return JSON.parse(stdout);
}

describe.skipIf(!hasNamespaces)('on real links', () => {
  it('tells a dead host from a stopped agent', async () => {
    const { connected, states } = await outcomeOf('cut-once.ts');
    expect(connected).toMatchObject({
      reason: 'HostUnreachable',
      message: expect.stringMatching(/agents vm-\d, vm-\d/),
    });
    expect(states).not.toContain('unknown');
  });

  it('outlasts a killed prober, and takes two locations of three to fail a workload', async () => {
    expect(await outcomeOf('probe-once.ts')).toEqual(['healthy', 'degraded', 'unready']);
  });
});
