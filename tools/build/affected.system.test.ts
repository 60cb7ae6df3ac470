import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';

async function affectedBy(file) {
  const args = ['show', 'projects', '--affected', '--json', '--files', file];
  return JSON.parse((await promisify(execFile)('node_modules/.bin/nx', args)).stdout).sort();
}

it('affects with a change in one service only that service and what bundles it', async () => {
  expect(await affectedBy('apps/dns/src/zone.ts')).toEqual(['cli', 'dns', 'e2e', 'tools']);
});

it('affects with a change in a library the services that import it through another', async () => {
  expect(await affectedBy('libs/domain/traffic/src/routing.ts')).toEqual(expect.arrayContaining(['dns', 'router']));
});
