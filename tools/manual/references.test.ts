import { readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { references } from './references.ts';

it('has references that say what the code does', async () => {
  const paths = readdirSync('docs/reference').map((name) => `docs/reference/${name}`);
  const stored = Object.fromEntries(paths.map((path) => [path, readFileSync(path, 'utf8')]));
  expect(stored, 'docs/reference is stale; run "npm run reference"').toEqual(await references());
});
