import { HealthEvent, Remediation, RemediationPolicy } from '@muster/contracts';
import { expect, it } from 'vitest';
import { spentAt } from './request-rules.ts';

const SINCE = '2026-01-05T10:00:00.000Z';
const [NOW, NEVER] = [-Infinity, Infinity];
const node = (status, observed = {}) =>
  HealthEvent.create({ conditions: [{ type: 'node/Ready', status, since: SINCE }], observed });
const policy = (healthyDelay = '') =>
  RemediationPolicy.create({
    spec: { unhealthyConditions: [{ type: 'node/Ready', status: 'False', timeout: '1h' }], healthyDelay },
  });
const ended = (outcome) => Remediation.create({ status: { outcome } });
const saying = (...types) => ({ status: { conditions: types.map((type) => ({ type, status: 'True' })) } });
const DELETION = 'PermanentNodeDeletionExpected';

it.each([
  { name: 'its repair is under way', facts: { maker: ended(''), isUnderRepair: true }, want: NEVER },
  { name: 'its repair has failed', facts: { maker: ended('failed'), isUnderRepair: true }, want: NOW },
  { name: 'its repair was called off', facts: { maker: ended('cancelled') }, want: NEVER },
  { name: 'its policy was deleted', facts: { maker: ended('cancelled'), policy: undefined }, want: NOW },
  { name: 'the store was lost', facts: { policy: undefined }, want: NEVER },
  { name: 'no record is left and the Node is well', facts: { event: node('True') }, want: NOW },
  { name: 'the Node is excluded', facts: { event: node('True', { excluded: true }) }, want: NEVER },
  { name: 'a delay applies', facts: { event: node('True'), policy: policy('1m') }, want: Date.parse(SINCE) + 60_000 },
  { name: 'the Node is gone', facts: { event: undefined }, want: NOW },
  { name: 'it is deleting the Node', facts: { event: undefined, request: saying(DELETION) }, want: NEVER },
  { name: 'it has deleted the Node', facts: { event: undefined, request: saying(DELETION, 'Succeeded') }, want: NOW },
])('knows when a request is spent if $name', ({ facts, want }) => {
  expect(spentAt({ request: {}, event: node('False'), policy: policy(), isUnderRepair: false, ...facts })).toBe(want);
});
