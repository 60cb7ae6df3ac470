import { Token, tokens } from '@muster/contracts';
import { expect, it } from 'vitest';
import { planTokens } from './tokens.ts';

const THEN = '2026-01-01T00:00:00.000Z';
const good = Token.create({ id: 'a', hash: '1' });
const revoked = { ...good, revoked: THEN };
const key = tokens.keyOf(good);
const recordsOf = (token) => new Map(token === undefined ? [] : [[key, token]]);

it.each([
  ['is still good', good, good, {}],
  ['was revoked since', good, revoked, { revoked: [revoked], ended: [key] }],
  ['was made and revoked since', undefined, revoked, { revoked: [revoked], ended: [key] }],
  ['was made since', undefined, good, {}],
  ['was deleted since', good, null, { ended: [key] }],
  ["has become another host's", good, { ...good, hash: '2' }, { ended: [key] }],
  ['the store has lost', good, undefined, { unconfirmed: [good] }],
  ['was revoked before', revoked, undefined, {}],
  ['was revoked before, and stored anew', revoked, good, {}],
  ['has expired', { ...good, expires: THEN }, undefined, {}],
])('plans for a token that %s', (_name, saved, present, want) => {
  const plan = planTokens(recordsOf(saved), recordsOf(present), Date.parse(THEN));
  expect(plan).toEqual({ revoked: [], ended: [], unconfirmed: [], ...want });
});
