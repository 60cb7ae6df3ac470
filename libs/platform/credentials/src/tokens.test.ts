import { hideTokens } from '@muster/contracts/core';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { mintToken, readToken } from './tokens.ts';

const bytes = (length, encoding) =>
  fc.uint8Array({ minLength: length, maxLength: length }).map((array) => Buffer.from(array).toString(encoding));

it('finds the id in a new token', () => {
  const { text, id } = mintToken();
  expect(readToken(text)).toBe(id);
});

it('reads only a whole token, and hides it in any text', () => {
  const extra = fc.string({ minLength: 1 });
  fc.assert(
    fc.property(bytes(6, 'hex'), bytes(32, 'base64url'), extra, (id, secret, more) => {
      const text = `muster_${id}_${secret}`;
      expect([text, text + more, more + text, text.slice(0, -1)].map(readToken)).toEqual([
        id,
        undefined,
        undefined,
        undefined,
      ]);
      expect(hideTokens(more + text + more)).not.toContain(secret.slice(-20));
    }),
    { seed: 1 },
  );
});
