import { allKinds } from '@muster/contracts';
import { readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { read } from './test/documents.ts';

const page = readFileSync('docs/resources.md', 'utf8');
const blocks = [...page.matchAll(/^```yaml\n(.*?)^```/gms)].map(([, text], i) => [
  `example ${i + 1} of the manual`,
  text,
]);
const files = readdirSync('examples/manifests').map((file) => [file, readFileSync(`examples/manifests/${file}`)]);

it.each([...blocks, ...files])('%s is read without a complaint', (_name, content) => {
  const { manifests, errors, warnings, notes } = read(content);
  expect([...errors, ...warnings, ...notes]).toEqual([]);
  expect(manifests.length).toBeGreaterThan(0);
});

it.each(allKinds.filter(({ name }) => page.includes(`\n## ${name}\n`)))(
  'the manual names each field of $name',
  (kind) => {
    expect(Object.keys(kind.codec.create().spec).filter((field) => !page.includes(`\`${field}\``))).toEqual([]);
  },
);
