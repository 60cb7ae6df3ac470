import { existsSync, readFileSync } from 'node:fs';
import { parse } from 'unbash';
import { expect } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { allListings } from '../../../apps/cli/src/listings/listing.ts';
import { readTargets } from '../../../apps/cli/src/listings/targets.ts';
import { services } from '../../../apps/cli/src/services.ts';
import { programFor } from '../command-tree.ts';
import { checkRoute, type Product } from './product.ts';

const read = (path: string): string => readFileSync(path, 'utf8');

/** Other people's programs. Of their command lines, only the syntax and the paths in this repository are checked. */
const FOREIGN = new Set(
  `. [ ./backup.sh ./next-step alias apt basename cat cd consul cut dig echo eval export git install jq kubectl ln nats-server node npx openssl
   rsync sed source systemctl tar useradd`.split(/\s+/),
);

/** Every simple command of a script, those in pipes, loops and substitutions included. */
function commandsIn(script: string): string[][] {
  const tree = parse(script);
  expect(tree.errors ?? [], 'shell syntax').toEqual([]);
  const found: string[][] = [];
  JSON.stringify(tree, (_key, node) => {
    if (node?.type === 'Command' && node.name) {
      found.push([node.name, ...node.suffix.filter(({ type }) => ['Word', 'Assignment'].includes(type))].map(valueOf));
    }
    return node;
  });
  return found;
}

const valueOf = (word): string => (word.type === 'Word' ? word.value : word.text);

export async function checkScript(script: string, product: Product): Promise<void> {
  for (const [program, ...args] of commandsIn(script)) {
    args.forEach(checkPath);
    if (Object.hasOwn(PROGRAMS, program)) await PROGRAMS[program](args, product);
    else expect(FOREIGN.has(program), `${program} is a program that the manual's tests know`).toBe(true);
  }
}

/** A word that starts like a path in this repository must be one. Capitals and stars stand for anything. */
export function checkPath(word: string): void {
  if (!/^(\.ci|apps|deploy|docs|examples|libs|proto|tools)\/[\w./-]*$/.test(word) || /\/[A-Z]{4}/.test(word)) return;
  expect(existsSync(word), `${word} exists`).toBe(true);
}

/** Parses the words as `muster` would, and gives the command that they name, without running it. */
export async function checkMuster(args: readonly string[]) {
  const program = await programFor(args);
  let chosen;
  const disarm = (command): void => {
    command.action(() => void (chosen = command));
    command.commands.forEach(disarm);
  };
  program.commands.forEach(disarm);
  await program.parseAsync(args, { from: 'user' }).catch((error) => {
    if (error.exitCode !== 0) throw error;
  });
  const takesKinds = chosen?.parent === program && ['get', 'describe', 'delete'].includes(chosen.name());
  if (takesKinds && chosen.args.length > 0) readTargets(chosen.args, allListings);
  if (chosen?.parent.name() === 'serve' && Object.hasOwn(services, chosen.name())) {
    const { settings, processSettings } = await services[chosen.name()].load();
    for (const [name, given] of Object.entries(chosen.opts())) {
      const { format } = settings[name] ?? processSettings[name];
      if (format.placeholder !== 'file') format.parse(String(given));
    }
  }
  return chosen;
}

export function checkNpm([verb, ...args]: readonly string[]): void {
  if (verb !== 'run')
    return void expect(['start', 'test', 'install', 'uninstall', 'link', 'pack', 'ci']).toContain(verb);
  const [script, , first] = args;
  expect(Object.keys(JSON.parse(read('package.json')).scripts)).toContain(script);
  if (script === 'bench' && /^[a-z]/.test(first ?? '')) expect(read('tools/bench/main.ts')).toContain(`['${first}',`);
}

async function checkDocker(args: readonly string[]): Promise<void> {
  const after = (flag: string): string[] => args.filter((_, index) => args[index - 1] === flag);
  for (const target of after('--target')) expect(read('Dockerfile')).toContain(` AS ${target}\n`);
  if (args[0] !== 'compose') return;
  for (const file of after('-f')) expect(existsSync(file), `${file} exists`).toBe(true);
  const composed = parseYaml(read('docker-compose.yml'), { merge: true }).services;
  const profiles = Object.values<{ profiles?: string[] }>(composed).flatMap((service) => service.profiles ?? []);
  for (const profile of after('--profile')) expect(profiles).toContain(profile);
  if (!args.includes('run')) return;
  const at = args.findIndex((word, index) => index > args.indexOf('run') && /^[a-z][a-z-]*$/.test(word));
  expect(Object.keys(composed)).toContain(args[at]);
  if (args[at] === 'muster') await checkMuster(args.slice(at + 1));
}

function checkCurl(args: readonly string[], product: Product): void {
  const url = args.find((word) => word.includes(':7400/'));
  if (url !== undefined) checkRoute(product, args.includes('-X') ? args[args.indexOf('-X') + 1] : 'GET', url);
}

async function checkHelm(args: readonly string[], product: Product): Promise<void> {
  const chart = args.find((word) => word.startsWith('deploy/helm/muster'));
  const values = args.filter((word, index) => word === '--set' || args[index - 1] === '--set');
  if (chart !== undefined) await product.run('helm', 'helm', ['template', chart, ...values]);
}

const PROGRAMS = { muster: checkMuster, npm: checkNpm, docker: checkDocker, curl: checkCurl, helm: checkHelm };
