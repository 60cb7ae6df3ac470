import { expect, it } from 'vitest';
import { descendantsOf, onCleanup, stillRunning } from '@muster/testing';
import { spawnTethered } from './tethered.ts';

function start(script, ...args) {
  const lines = [];
  const child = spawnTethered(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script, ...args], {
    onLine: (line) => lines.push(line),
  });
  onCleanup(() => child.stop(0));
  return { child, lines };
}

it('passes arguments as text, and gives the pid, output and exit of the command itself', async () => {
  const args = ['two words', `"'`, '$HOME', '`id`; *', ''];
  const { child, lines } = start(
    'console.log(JSON.stringify([process.pid, ...process.argv.slice(1)])); process.exit(3)',
    ...args,
  );
  expect(await child.exited).toEqual({ code: 3, signal: null });
  expect(JSON.parse(lines[0])).toEqual([child.pid, ...args]);
});

it('reports a command that does not exist', async () => {
  const lines = [];
  const child = spawnTethered('/no/such/program', [], { onLine: (line) => lines.push(line) });
  expect((await child.exited).code).toBe(127);
  expect(lines.join()).toContain('/no/such/program');
});

it('kills a process that ignores the request to stop, and leaves nothing behind', async () => {
  const { child, lines } = start("process.on('SIGTERM', () => {}); setInterval(() => {}, 1000); console.log('up')");
  await expect.poll(() => lines).toEqual(['up']);
  const family = [child.pid, ...descendantsOf(child.pid).map(({ pid }) => pid)];

  expect(await child.stop(50)).toEqual({ code: null, signal: 'SIGKILL' });
  await expect.poll(() => stillRunning(family)).toEqual([]);
});

it('ends running and suspended children when their parent is killed', async () => {
  const { child: parent, lines } = start(`
    import { spawnTethered } from ${JSON.stringify(new URL('tethered.ts', import.meta.url))};
    for (const _ of [1, 2]) spawnTethered('sh', ['-c', 'echo $$; exec sleep 600'], { onLine: (pid) => console.log(pid) });
  `);
  await expect.poll(() => lines).toHaveLength(2);
  const children = lines.map(Number);
  const family = descendantsOf(parent.pid).map(({ pid }) => pid);
  expect(family).toEqual(expect.arrayContaining(children));

  process.kill(children[0], 'SIGSTOP');
  parent.signal('SIGKILL');
  await expect.poll(() => stillRunning(family)).toEqual([]);
});
