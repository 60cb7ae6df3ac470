import { readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { read } from './test/documents.ts';

const files = readdirSync('examples/manifests').map((file) => [file, readFileSync(`examples/manifests/${file}`)]);

it.each(files)('%s is read without a complaint', (_name, content) => {
  const { manifests, errors, warnings, notes } = read(content);
  expect([...errors, ...warnings, ...notes]).toEqual([]);
  expect(manifests.length).toBeGreaterThan(0);
});
