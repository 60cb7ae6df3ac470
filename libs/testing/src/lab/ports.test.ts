import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';

async function portsOfWorker(id) {
  const script = `
    import { freePorts } from ${JSON.stringify(new URL('ports.ts', import.meta.url))};
    console.log(JSON.stringify(await freePorts(500)));`;
  const args = ['--import', 'tsx', '--input-type=module', '-e', script];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env: { ...process.env, VITEST_POOL_ID: id } });
  return JSON.parse(stdout);
}

it('gives no port twice, to one worker or to two, and none that the kernel would give', async () => {
  // No running worker has these numbers, so its ports are not disturbed.
  const ports = (await Promise.all(['6', '7'].map(portsOfWorker))).flat();
  expect(new Set(ports).size).toBe(1000);
  expect(Math.max(...ports)).toBeLessThan(32_768);
});
