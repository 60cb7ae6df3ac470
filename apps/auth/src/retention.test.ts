import { Token } from '@muster/contracts';
import { formatTime } from '@muster/contracts/core';
import { expect, it } from 'vitest';
import { evaluateRetention } from './retention.ts';

const at = formatTime;
const made = (more = {}) => Token.create({ id: 'abc', createdBy: 'token/admin', ...more });
const joined = (more = {}) => Token.create({ id: 'vm-1', namespace: 'shop', joinedWith: 'abc', ...more });
const evaluate = (facts) => evaluateRetention({ joinToken: made(), isInUse: false, keepMs: 100, now: 1000, ...facts });

it.each([
  { name: 'a token that never ends', token: made() },
  { name: 'a token that has yet to expire', token: made({ expires: at(2000) }), wakeAt: 2100 },
  { name: 'a token that was revoked lately', token: made({ revoked: at(901), expires: at(5000) }), wakeAt: 1001 },
  { name: 'an expired token that agents have joined with', token: made({ expires: at(1) }), isInUse: true },
  { name: 'a revoked first admin token', token: made({ revoked: at(1), createdBy: '' }) },
  {
    name: 'the credential of an agent on the roll',
    token: joined(),
    joinToken: made({ expires: at(1) }),
    isInUse: true,
  },
  { name: 'a credential that expired lately', token: joined({ expires: at(901) }), wakeAt: 1001 },
  { name: 'a revoked credential whose join token is good', token: joined({ revoked: at(1), expires: at(2) }) },
  {
    name: 'a revoked credential whose join token ended lately',
    token: joined({ revoked: at(1) }),
    joinToken: made({ expires: at(901) }),
    wakeAt: 1001,
  },
])('keeps $name', ({ wakeAt = Infinity, ...facts }) => {
  expect(evaluate(facts)).toEqual({ token: facts.token, wakeAt });
});

it.each([
  { name: 'a token that expired long ago', token: made({ expires: at(900) }) },
  { name: 'a token that was revoked long ago', token: made({ revoked: at(900) }) },
  { name: 'a credential that expired long ago', token: joined({ expires: at(900) }) },
  {
    name: 'a credential of a long revoked token',
    token: joined(),
    joinToken: made({ revoked: at(900) }),
    isInUse: true,
  },
  {
    name: 'a revoked credential whose join token ended long ago',
    token: joined({ revoked: at(1) }),
    joinToken: made({ expires: at(900) }),
  },
])('deletes $name', (facts) => {
  expect(evaluate(facts)).toEqual({ token: undefined, wakeAt: Infinity });
});

it('has a credential expire while its agent is off the roll, and no longer once it is back', () => {
  const away = evaluate({ token: joined() });
  expect(away).toEqual({ token: joined({ expires: at(1100) }), wakeAt: 1200 });
  expect(evaluate({ token: away.token, now: 1050, isInUse: true })).toEqual({ token: joined(), wakeAt: Infinity });
});
