import { testContext } from '@muster/testing';
import { expect, it } from 'vitest';
import { addProbes } from './probes.ts';

it('is live and not synced before there is a router', async () => {
  const context = testContext();
  addProbes(context, () => undefined);
  expect(await context.endpoints.liveness.passes()).toBe(true);
  const answer = await context.endpoints.readiness.answerOne('has-synced');
  expect(answer).toEqual({ status: 500, body: 'internal server error: router not synced\n' });
});
