import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { descendantsOf, stillRunning, tempDir } from '@muster/testing';
import { isInstalled } from '@muster/testing/lab';
import { expect, it } from 'vitest';
import { MUSTER_BIN, spawnMuster } from './support/muster.ts';

const [hasRouter, hasDig] = [isInstalled('haproxy'), isInstalled('dig')];
// Not every machine has curl. This one takes a URL, and after it -H Host:NAME.
const CURL = `curl() { node -e 'const [, url, host] = process.argv;
  http.get(url, { headers: host ? { host } : {} }, (response) => response.pipe(process.stdout))' "$1" "\${3#Host:}"; }`;

it('has a demo that shows a failure, a recovery and a repair, suggests commands that work as typed, and leaves nothing behind', async () => {
  const [cwd, TMPDIR] = [dirname(dirname(MUSTER_BIN)), tempDir()];
  const dev = spawnMuster(['dev', '--demo', '--port', '0'], { cwd, env: { TMPDIR } });
  await dev.waitForLine(/web-2 +unready +was healthy +ready: HTTP 503/);
  await dev.waitForLine(/web-2 +healthy +was unready/);
  await dev.waitForLine('The policy restart-dead repairs api-1 with the action restart');
  await dev.waitForLine(/The incident api-1 pages once: .* Down with it: jobs\./);
  await dev.waitForLine('The repair api-1-1 has ended: recovered');
  expect(dev.stderr).toEqual([]);
  const family = descendantsOf(dev.pid).map(({ pid }) => pid);

  const suggested = /Try these.*\n((?: .*\n)+)/.exec(dev.stdout.join('\n'))[1];
  const script = [CURL, hasDig ? '' : 'dig() { :; }', suggested].join('\n');
  const { stdout } = await promisify(execFile)('sh', ['-ec', script], { cwd });
  expect(stdout).toMatch(/api-1.*healthy.*unready.*"workload": ?"web-1"/s);
  expect(stdout.includes("Hello from Muster's demo")).toBe(hasRouter);
  expect(stdout.includes('7f000001.addr.muster')).toBe(hasDig);
  await dev.waitForLine(/web-1 +dead/);
  await dev.waitForLine(/web-2 +unknown/);

  dev.signal('SIGINT');
  expect(await dev.exited).toEqual({ code: 0, signal: null });
  expect(readdirSync(TMPDIR)).toEqual([]);
  await expect.poll(() => stillRunning(family)).toEqual([]);
});
