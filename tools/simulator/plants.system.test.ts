import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { PLANTS } from './plants.ts';

async function simulate(...args) {
  const { stdout } = await promisify(execFile)(process.execPath, [
    '--import',
    'tsx',
    'tools/simulator/main.ts',
    ...args,
  ]);
  return stdout;
}

it.each(Object.entries(PLANTS))('catches %s', async (name, { breaks }) => {
  expect(await simulate('--plant', name, '--runs', '40')).toContain(`the planted bug was caught by "${breaks}"`);
});

it('prints a command that repeats a failure, also with a trace', async () => {
  const failureIn = (output) => /^seed \d+: [^]*?^Repeat it with: npm run simulate -- (.*)$/m.exec(output);
  const [failure, command] = failureIn(await simulate('--plant', 'drop-batch', '--seed', '7', '--rounds', '0'));
  const traced = await simulate(...command.split(' '), '--trace');
  expect(traced).toContain('"msg":"leading"');
  expect(failureIn(traced)[0]).toBe(failure);
});

it('fails if a planted bug is not caught', async () => {
  await expect(simulate('--plant', 'trust-peers', '--rounds', '0')).rejects.toMatchObject({
    code: 1,
    stdout: expect.stringContaining('the planted bug was not caught'),
  });
});
