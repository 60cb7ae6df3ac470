import { Check } from '@muster/contracts';
import { expect, it } from 'vitest';
import { settingsOf } from './settings.ts';

it.each([
  { dialect: 'kubelet', failureThreshold: 3 },
  { dialect: 'istio', failureThreshold: 1 },
])('takes a zero for the default of $dialect', ({ dialect, failureThreshold }) => {
  expect(settingsOf(Check.create({ dialect }))).toEqual({
    initialDelayMs: 0,
    periodMs: 10_000,
    retryMs: 10_000,
    timeoutMs: 1000,
    successThreshold: 1,
    failureThreshold,
    warningThreshold: Infinity,
  });
});
