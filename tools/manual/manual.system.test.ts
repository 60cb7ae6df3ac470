import { readdirSync, readFileSync } from 'node:fs';
import { formatProblem, readManifests } from '@muster/domain/manifests';
import { isInstalled } from '@muster/testing/lab';
import { beforeAll, describe, expect, it } from 'vitest';
import { references } from './references.ts';
import { checkBlock } from './test/blocks.ts';
import { checkLink, checkSpan } from './test/mentions.ts';
import { pages, readPage } from './test/pages.ts';
import { startProduct } from './test/product.ts';
import { followTutorial } from './test/tutorial.ts';

let product;
beforeAll(async () => void (product = await startProduct()));

/** Everything that is wrong with a page, each with its place. */
async function faultsOf({ page, blocks, links, spans }): Promise<string[]> {
  const checks = [
    ...blocks.map((block) => [`${page}:${block.line}`, () => checkBlock(block, product)]),
    ...links.map((link) => [`${page}: ${link}`, () => checkLink(page, link)]),
    ...spans.map((span) => [`${page}: ${span}`, () => checkSpan(span, product)]),
  ];
  const faults = [];
  for (const [place, check] of checks) {
    try {
      await check();
    } catch (error) {
      faults.push(`${place}: ${error.message}`);
    }
  }
  return faults;
}

it('has references that say what the code does', async () => {
  const paths = readdirSync('docs/reference').map((name) => `docs/reference/${name}`);
  const stored = Object.fromEntries(paths.map((path) => [path, readFileSync(path, 'utf8')]));
  expect(stored, 'docs/reference is stale; run "npm run reference"').toEqual(await references());
});

it.each(pages)('$page has examples that work, and names only what exists', async (page) => {
  expect(await faultsOf(page)).toEqual([]);
});

it('lists every page in the README', () => {
  const [readme, ...others] = pages;
  expect(readme.links).toEqual(expect.arrayContaining(others.map(({ page }) => page)));
});

it('shows errors in docs/manifests.md as they are printed', () => {
  const file = `apiVersion: muster.dev/v1\nkind: Workload\nmetadata:\n  name: web-1\nspec:\n  service: web
  adress: 192.0.2.10\n  weight: 1\n  cleanupAfter: 5 minutes\n`;
  const { errors } = readManifests(Buffer.from(file), { file: 'web.yaml', namespace: 'default' });
  const shown = readPage('docs/manifests.md').blocks.find(({ text }) => text.startsWith('web.yaml:'));
  expect(shown.text.trim().split('\n')).toEqual(errors.map(formatProblem));
});

it.runIf(isInstalled('kubernetes') && isInstalled('haproxy'))('does what the tutorial says', () =>
  followTutorial(product),
);

describe('the checks themselves', () => {
  const fenced = (language, text) => `\`\`\`${language}\n${text}\n\`\`\`\n`;
  it.each([
    ['a kind of block that they do not know', fenced('toml', 'a = 1'), /No test knows/],
    ['output that nothing checks', fenced('console', '$ muster explain web-1\nfine'), /only the output/],
    ['a table with other columns', fenced('console', '$ muster get agents\nNAME  MOOD'), /MOOD/],
    ['an unknown flag, even in a substitution', fenced('sh', 'export A=$(muster token list --all)'), /--all/],
    ['an unknown kind', fenced('sh', 'muster get pods | cat'), /not a kind/],
    ["a setting's wrong value", fenced('sh', 'muster serve registration --lease soon'), /soon/],
    ['an unknown program', fenced('sh', 'mustr get workloads'), /mustr/],
    ['an unknown script', fenced('sh', 'npm run nothing'), /nothing/],
    ['a missing file', fenced('sh', 'muster apply -f examples/nothing.yaml'), /nothing.yaml exists/],
    ['an unknown route', fenced('sh', 'curl http://127.0.0.1:7400/v1/nothing'), /serves GET/],
    ['a misspelt manifest', fenced('yaml', '{apiVersion: muster.dev/v1, kind: Mesh, metadta: {}}'), /expected/],
    ["a misspelt agent's file", fenced('yaml', 'worklods: []'), /did you mean workloads/],
    ['JSON that Muster never sends', fenced('json', '{"policies": [{"mood": 1}]}'), /something that Muster sends/],
    ['a misquoted file', fenced('ts', '// tools/build/package.ts\nnothing();'), /to contain/],
    ['a dead anchor', '[x](README.md#nothing)', /nothing/],
    ['a command in a sentence', 'Run `muster repairs stop`.', /a command of muster repairs/],
    ['a metric that is gone', 'See `muster_no_such_total`.', /the code has/],
  ])('refuse %s', async (_, markdown, fault) => {
    expect(await faultsOf(readPage('example.md', markdown))).toEqual([expect.stringMatching(fault)]);
  });
});
