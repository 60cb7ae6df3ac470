import { addCommands } from '@muster/platform/command';
import { Command } from 'commander';
import { expect, it } from 'vitest';
import { commands } from './commands.ts';

/** The command as it is defined when these words are typed. */
async function commandAt(words: string[]) {
  const program = new Command('muster');
  await addCommands(program, commands, words);
  return words.reduce((parent, word) => parent.commands.find((child) => child.name() === word), program);
}

async function helpPages(words: string[]) {
  const command = await commandAt(words);
  let help = '';
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  const pages = [{ name: words.join(' '), help }];
  for (const child of command.commands) pages.push(...(await helpPages([...words, child.name()])));
  return pages;
}

it.each([
  { words: 'serve gateway', flag: '--allowed-hosts', values: ['a.example', 'b.example'] },
  { words: 'serve gateway', flag: '--nats-url', values: ['nats://a', 'nats://b'] },
  { words: 'agent', flag: '--nats-url', values: ['nats://a', 'nats://b'] },
  { words: 'serve kube-bridge', flag: '--adapters', values: ['pods', 'istio'] },
  { words: 'serve kube-bridge', flag: '--deny-namespaces', values: ['a', 'b'] },
  { words: 'kubernetes rbac', flag: '--adapters', values: ['pods', 'istio'] },
  { words: 'init', flag: '--hosts', values: ['a.example', 'b.example'] },
  { words: 'token create', flag: '--namespace', values: ['a', 'b'] },
  { words: 'get', flag: '--state', values: ['dead', 'unready'] },
])('keeps each $flag that is given to $words', async ({ words, flag, values }) => {
  const command = await commandAt(words.split(' '));
  command.parseOptions(values.flatMap((value) => [flag, value]));
  expect(Object.values(command.opts())).toContain(values.join());
});

it('has help with examples for every command', async () => {
  const [, ...pages] = await helpPages([]);
  expect(pages.map(({ name }) => name)).toEqual(expect.arrayContaining(['get', 'serve gateway', 'check pass']));
  expect(pages.filter(({ help }) => !help.includes('\nExamples:\n')).map(({ name }) => name)).toEqual([]);
});
