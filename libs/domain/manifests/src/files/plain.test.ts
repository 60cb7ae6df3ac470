import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { readPlain } from './plain.ts';

it('gives what the other library gives, or nothing', () => {
  const words = [...'0178.-+_eExob~:#"\'|> \n[]{},', '\n  ', 'inf', 'NaN', 'null', 'True', 'no', '2027-01-02', '\\n'];
  let read = 0;
  const property = fc.property(fc.array(fc.constantFrom(...words), { maxLength: 5 }), (parts) => {
    const text = `a: ${parts.join('')}\n`;
    const plain = readPlain(text);
    if (!plain) return;
    expect(plain.value).toEqual(parse(text, { stringKeys: true }));
    read++;
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
  expect(read).toBeGreaterThan(300);
});
