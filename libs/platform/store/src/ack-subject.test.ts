import { expect, it } from 'vitest';
import { isAckSubject, parseAckSubject } from './ack-subject.ts';

it.each([
  ['short', '$JS.ACK.MUSTER_HEALTH.audit.2.41.7.1798761600123456789.3'],
  ['long', '$JS.ACK._.ACCOUNT.MUSTER_HEALTH.audit.2.41.7.1798761600123456789.3'],
])('reads the %s form of an ack subject', (_, subject) => {
  expect(isAckSubject(subject)).toBe(true);
  expect(parseAckSubject(subject)).toEqual({ attempt: 2, sequence: 41, delivery: 7, time: 1798761600123, pending: 3 });
});

it.each([undefined, '', '$JS.FC.MUSTER_HEALTH.audit.x'])('takes %j for no ack subject', (subject) => {
  expect(isAckSubject(subject)).toBe(false);
});
