import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { allListings } from '../../../apps/cli/src/listings/listing.ts';
import { readTargets } from '../../../apps/cli/src/listings/targets.ts';
import { services } from '../../../apps/cli/src/services.ts';
import { checkMuster, checkScript } from './command-lines.ts';
import { checkConsul, checkEvents, checkJson, checkYaml } from './documents.ts';
import { pages, stepsOf, type Block } from './pages.ts';
import type { Product } from './product.ts';
import { typeErrorsOf } from './programs.ts';
import { TUTORIAL } from './tutorial.ts';

/** A block whose first line is a comment with a path quotes that file. A comment of `…` stands for lines left out. */
const QUOTED = /^(?:\/\/|#) ((?:apps|deploy|examples|libs|proto|tools)\/\S+)\n/;

export async function checkBlock(block: Block, product: Product): Promise<void> {
  const { page, language, text, runBy } = block;
  if (runBy !== undefined) return expect(readFileSync(runBy, 'utf8'), `${runBy} reads the page`).toContain(page);
  if (QUOTED.test(text)) return checkQuotation(text);
  if (language === 'sh') return checkScript(text, product);
  if (language === 'console') return checkSession(block, product);
  if (language === 'yaml') return checkYaml(text, product);
  if (language === 'json') return checkJson(text, product);
  if (language === 'hcl') return checkConsul(text, 'hcl');
  if (isProgram(block)) return checkProgram(text);
  if (language === 'text' && text.startsWith('event: ')) return checkEvents(text, product);
  if (language === 'mermaid') return checkDiagram(text);
  throw new Error(`No test knows this kind of block ("${language}"); see "The manual" in CONTRIBUTING.md`);
}

function checkQuotation(text: string): void {
  const squeezed = (lines: string): string => lines.replace(/\s+/g, ' ').trim();
  const file = squeezed(readFileSync(QUOTED.exec(text)[1], 'utf8'));
  for (const part of text.replace(QUOTED, '').split(/^ *(?:\/\/|#) …$/m)) expect(file).toContain(squeezed(part));
}

/** The tutorial's sessions are run. Elsewhere, the only output that can be checked is the head of a table. */
async function checkSession({ page, text }: Block, product: Product): Promise<void> {
  expect(text).toMatch(/^\$ /);
  for (const { command, output } of stepsOf(text)) {
    await checkScript(command, product);
    if (page === TUTORIAL || output.length === 0) continue;
    expect(command, 'only the output of "muster get" can be checked').toMatch(/^muster get /);
    const [{ listing }] = readTargets((await checkMuster(command.split(' ').slice(1))).args, allListings);
    const titles = listing.columns.filter(({ wide }) => !wide).map(({ title }) => title);
    expect(output[0].split(/ {2,}/).sort()).toEqual(['NAME', ...titles].sort());
  }
}

const isProgram = ({ language, text }: Block): boolean => ['js', 'ts'].includes(language) && !QUOTED.test(text);

let typeErrors: Map<string, string[]> | undefined;

function checkProgram(text: string): void {
  typeErrors ??= typeErrorsOf(pages.flatMap(({ blocks }) => blocks.filter(isProgram).map((block) => block.text)));
  expect(typeErrors.get(text) ?? typeErrorsOf([text]).get(text)).toEqual([]);
}

/** The one diagram is that of the services. */
function checkDiagram(text: string): void {
  const [head, ...lines] = text.trim().split('\n');
  expect(head).toBe('flowchart LR');
  const nodes = lines.flatMap((line) => line.trim().split(/ <?--> /));
  for (const node of nodes) expect(node).toMatch(/^\w+(\[[^\]]+\])?$/);
  expect(nodes.map((node) => node.replace(/^\w+\[|\]$/g, ''))).toEqual(expect.arrayContaining(Object.keys(services)));
}
