import { randomUUID } from 'node:crypto';
import { HealthEvent, kinds, RemediationPolicy } from '@muster/contracts';
import { expect, it } from 'vitest';
import { chooseRepairs } from './choose.ts';
import { nameRepair } from './record.ts';
import { TargetSet } from './target-set.ts';

const LARGEST_MESSAGE = 1024 * 1024;

it.each([63, 253])("keeps a policy's record within a message, with names of %i characters", (length) => {
  const now = Date.now();
  const policy = RemediationPolicy.create({ spec: { maxUnhealthy: '100%', maxInFlight: 'unlimited' } });
  const targetSet = new TargetSet(policy);
  for (let i = 0; i < 2100; i++) {
    const workload = `${i}`.padStart(length, 'w');
    targetSet.set(HealthEvent.create({ workload, uid: randomUUID(), observed: { attachment: 'missing' } }), now);
  }
  const identify = ({ workload }) => ({ repair: nameRepair(workload, [], () => false), repairUid: randomUUID() });
  const choice = chooseRepairs({ policy, targetSet, brake: undefined, now }, { mayRepair: () => true, identify });
  expect(choice.chosen.length).toBeGreaterThanOrEqual(500);
  expect(kinds.RemediationPolicy.codec.encode(choice.policy).length).toBeLessThan(0.75 * LARGEST_MESSAGE);
});
