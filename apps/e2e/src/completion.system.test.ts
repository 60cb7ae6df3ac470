import { execFile } from 'node:child_process';
import { symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { tempDir } from '@muster/testing';
import { isInstalled, programPath } from '@muster/testing/lab';
import { beforeAll, expect, it } from 'vitest';
import { MUSTER_BIN } from './support/muster.ts';

/** What is typed before Tab, and the words that the line then has. */
const LINES = {
  'serve health-': 'serve health-aggregation',
  'get workloads --output=j': 'get workloads --output=json',
  'watch --state dead,unr': 'watch --state dead,unready',
  'apply -f fl': 'apply -f fleet.yaml',
};
const TYPED = Object.keys(LINES);

let home;
beforeAll(() => {
  home = tempDir();
  symlinkSync(MUSTER_BIN, join(home, 'muster'));
  writeFileSync(join(home, 'fleet.yaml'), '');
});

async function run(shell, args, input = '') {
  const env = { PATH: home + delimiter + process.env.PATH, HOME: home, TERM: 'dumb' };
  // Without a session of its own, an interactive shell would take the developer's terminal.
  const running = promisify(execFile)(programPath(shell), args, { cwd: home, env, detached: true });
  running.child.stdin.end(input);
  return (await running).stdout;
}

/** Presses Tab after each line, then Ctrl-A to have the line echoed rather than run. */
const KEYS = TYPED.map((line) => `muster ${line}\t\x01echo got \n`).join('');
const echoed = (output) => Array.from(output.matchAll(/^got muster (.*?)\s*$/gm), ([, line]) => line);

it('completes in bash', async () => {
  const input = `eval "$(muster completion bash)"\n${KEYS}`;
  expect(echoed(await run('bash', ['--norc', '-i'], input))).toEqual(Object.values(LINES));
});

it.runIf(isInstalled('shells'))('completes in zsh', async () => {
  const setUp =
    'bindkey -e; unset zle_bracketed_paste; autoload compinit; compinit -u; eval "$(muster completion zsh)"';
  writeFileSync(join(home, '.zshrc'), `${setUp}; PS1='ready> '\n`);
  // Its line editor needs a terminal, which would take keys that come before the prompt as its own.
  const script = `zmodload zsh/zpty; zpty shell "$0" -d -i; zpty -r shell prompt '*ready> *'
    for keys; do zpty -w -n shell "$keys"; zpty -r shell answer $'*\\ngot muster*ready> *'; print -r -- "$answer"; done`;
  const output = await run('zsh', ['-f', '-c', script, programPath('zsh'), ...KEYS.split(/(?<=\n)/)]);
  expect(echoed(output)).toEqual(Object.values(LINES));
});

it.runIf(isInstalled('shells'))('completes in fish', async () => {
  const script = 'muster completion fish | source; for line in $argv; complete --do-complete "muster $line"; end';
  const output = await run('fish', ['--no-config', '-c', script, ...TYPED]);
  expect(output.match(/^\S+/gm)).toEqual(Object.values(LINES).map((line) => line.split(' ').at(-1)));
});
