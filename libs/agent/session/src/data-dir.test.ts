import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@muster/testing';
import { expect, it } from 'vitest';
import { withSecret } from './data-dir.ts';

const secretIn = (folder, { name = 'vm-1', machineId = 'one' } = {}) =>
  withSecret({ url: '', identity: { namespace: 'default', name }, token: 'join' }, folder, machineId).login.password;

it.each([
  { name: 'the same secret after a restart', later: {}, isSame: true },
  { name: 'another secret under another name', later: { name: 'vm-2' }, isSame: false },
  { name: 'another secret on another machine', later: { machineId: 'two' }, isSame: false },
])('a data folder gives $name', ({ later, isSame }) => {
  const folder = tempDir();
  expect(secretIn(folder) === secretIn(folder, later)).toBe(isSame);
});

it("keeps the secret of the release's agent", () => {
  const [folder, secret] = [tempDir(), `v1.${'a'.repeat(64)}`];
  writeFileSync(join(folder, 'credential'), `${secret}\n`);
  expect(secretIn(folder)).toBe(secret);
});
