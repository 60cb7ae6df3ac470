import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { commandsBelow } from '../command-tree.ts';
import { checkNpm, checkPath } from './command-lines.ts';
import { pages } from './pages.ts';
import { checkRoute, type Product } from './product.ts';

export function checkLink(from: string, link: string): void {
  if (/^https?:/.test(link)) return;
  const [path, anchor] = link.split('#');
  const target = path === '' ? from : join(dirname(from), path);
  expect(existsSync(target), `${link} exists`).toBe(true);
  if (anchor !== undefined) expect(pages.find(({ page }) => page === target)?.anchors, link).toContain(anchor);
}

const sourcesIn = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((name) => join(folder, name))
    .filter(
      (path) => /\.(ts|yaml|tpl)$/.test(path) && !/\.test\.ts$|\/test\/|e2e/.test(path) && statSync(path).isFile(),
    )
    .map((path) => readFileSync(path, 'utf8'));

const source = [
  ...['apps', 'libs', 'tools', 'deploy'].flatMap(sourcesIn),
  ...['docker-compose.yml', '.ci/run', 'docs/reference/commands.md', 'docs/reference/settings.md'].map((path) =>
    readFileSync(path, 'utf8'),
  ),
].join('\n');

const commands = await commandsBelow([]);
const flagsOf = (command): string[] => ['--help', '--version', ...command.options.flatMap((o) => [o.long, o.short])];
/** With those of npm and Helm that the manual names. */
const allFlags = ['--global', '--set', ...commands.flatMap(({ command }) => flagsOf(command))];

/** Code within a sentence is often a fragment, so only what it names is looked up. */
export function checkSpan(span: string, product: Product): void {
  const words = span.split(' | ')[0].split(' ');
  const [first, second = ''] = words;
  if (first === 'muster' && /^[a-z]/.test(second) && !span.includes('=')) return checkCommand(words.slice(1));
  if (first === 'npm' && second !== '') return checkNpm(words.slice(1));
  if (/^--[a-z]/.test(first)) return expect(allFlags.includes(first) || source.includes(first), first).toBe(true);
  if (/^(GET|PUT|POST|DELETE) \/v1\/(?!.*\{plural\})/.test(span)) return checkRoute(product, first, second);
  // Metrics are declared without their prefix.
  const name = /^muster_(\w+)/.exec(span)?.[1] ?? /^MUSTER_[A-Z_]+/.exec(span)?.[0];
  if (name !== undefined)
    return expect(new RegExp(`(\\b|_)${name}\\b`).test(source), `the code has ${span}`).toBe(true);
  checkPath(span);
}

function checkCommand(words: readonly string[]): void {
  const named = commands.findLast((entry) => entry.words.every((word, index) => words[index] === word));
  expect(named, `muster ${words[0]} is a command`).toBeDefined();
  const [next = ''] = words.slice(named.words.length);
  if (named.command.commands.length > 0) {
    expect(next, `a command of muster ${named.words.join(' ')}`).not.toMatch(/^[a-z]/);
    if (/^[A-Z<]/.test(next)) return;
  }
  const flags = words.filter((word) => /^--?[a-zA-Z]/.test(word));
  expect(flagsOf(named.command)).toEqual(expect.arrayContaining(flags));
}
