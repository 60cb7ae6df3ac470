import { kinds } from '@muster/contracts';
import { expect, it } from 'vitest';
import { presentResource, validateResource } from '../index.ts';
import { accepted, errorsOf, native, read, warningsOf } from '../test/documents.ts';

const restart = { agent: { action: 'restart' } };
const rule = (type, status = 'False') => ({ unhealthyConditions: [{ type, status, timeout: '30s' }] });
const policy = (spec = {}) =>
  native('RemediationPolicy', {
    selector: { matchLabels: { app: 'web' } },
    ...rule('Live'),
    steps: [restart],
    ...spec,
  });

it.each([
  [{ maxUnhealthy: '40 %' }, /^spec.maxUnhealthy: "40 %" is not a whole number or percentage/],
  [{ maxUnhealthy: '101%' }, /^spec.maxUnhealthy: .*at most 100%/],
  [{ maxUnhealthy: 0.4 }, /^spec.maxUnhealthy: .*40%/],
  [{ minHealthy: -1 }, /^spec.minHealthy: /],
  [{ maxUnhealthy: 1, minHealthy: 1 }, /^spec.minHealthy: does not go with maxUnhealthy/],
  [{ unhealthyRange: '1-3' }, /^spec.unhealthyRange: "1-3" is not a range/],
  [{ unhealthyRange: ['1-3'] }, /^spec.unhealthyRange: is a list; .*in quotes/],
  [{ unhealthyRange: '[5-3]' }, /^spec.unhealthyRange: .*write "\[3-5\]"/],
  [{ selector: undefined }, /^spec.selector: is missing/],
  [{ selector: {} }, /^spec.selector: is empty/],
  [{ selector: { matchLabels: null, matchExpressions: [] } }, /^spec.selector: is empty/],
  [{ steps: undefined }, /^spec.steps: is missing/],
  [{ steps: [] }, /^spec.steps: is empty/],
  [{ steps: [{ timeout: '1m' }] }, /^spec.steps\[0\]: does nothing/],
  [{ steps: [{ ownerCondition: null }] }, /^spec.steps\[0\]: .*"ownerCondition: \{\}"/],
  [{ steps: [{ ...restart, webhook: { name: 'a' } }] }, /^spec.steps\[0\]: has agent and webhook/],
  [{ steps: [{ ...restart, timeout: '0s' }] }, /^spec.steps\[0\].timeout: is 0s/],
  [{ steps: [{ webhook: { name: 'a' }, timeout: '1us' }] }, /^spec.steps\[0\].timeout: is 0s/],
  [{ steps: [{ ...restart, timeout: '577h' }] }, /^spec.steps\[0\].timeout: .*too long/],
  [{ maxInFlight: 0 }, /^spec.maxInFlight: .*paused.*"unlimited"/],
  [{ maxInFlight: '00%' }, /^spec.maxInFlight: .*paused.*"unlimited"/],
  [{ maxAttempts: 0 }, /^spec.maxAttempts: .*paused.*"unlimited"/],
  [{ maxAttempts: '50%' }, /^spec.maxAttempts: "50%" is not a whole number/],
  [{ healthyDelay: '-1s' }, /^spec.healthyDelay: .*"never"/],
  [rule('Live', 'Flase'), /^spec.unhealthyConditions\[0\].status: .*did you mean False/],
  [{ unhealthyConditions: [{ type: 'Live', status: 'False' }] }, /^spec.unhealthyConditions\[0\].timeout: is missing/],
])('refuses %j', (spec, error) => {
  expect(errorsOf(policy(spec))).toEqual([expect.stringMatching(error)]);
});

it.each([
  [rule('Liveness'), /type: .*did you mean Live\?/],
  [rule('ready'), /type: .*did you mean Ready\?/],
  [rule('checks/disk'), /type: .*did you mean check\/disk\?/],
  [rule('DiskPressure', 'True'), /type: .*did you mean node\/DiskPressure\?/],
  [rule('disk'), /type: no workload can have the condition "disk"; .*check\/NAME/],
  [rule('Ready', 'True'), /status: .*workloads that are well/],
  [{ unhealthyConditions: [], startupTimeout: '0s' }, /^spec.unhealthyConditions: .*nothing is ever repaired/],
  [{ maxUnhealthy: 0 }, /^spec.maxUnhealthy: .*nothing is ever repaired/],
  [{ minHealthy: '100%' }, /^spec.minHealthy: .*nothing is ever repaired/],
  [{ unhealthyRange: '[0-0]' }, /^spec.unhealthyRange: .*nothing is ever repaired/],
  [{ exempt: [{}] }, /^spec.exempt\[0\]: .*nothing is ever repaired/],
  [{ unhealthyRange: '[1-2]', maxUnhealthy: 1 }, /^spec.maxUnhealthy: has no effect/],
])('warns of %j', (spec, warning) => {
  expect(warningsOf(policy(spec))).toEqual([expect.stringMatching(warning)]);
});

it.each([
  rule('check/disk'),
  rule('node/DiskPressure', 'True'),
  { unhealthyConditions: [], startupTimeout: '5m' },
  { unhealthyConditions: [], selector: { matchLabels: { 'muster.dev/kind': 'Machine' } } },
  { maxUnhealthy: '0%', atLeastOne: true },
  { maxInFlight: 'unlimited', maxAttempts: 'unlimited', healthyDelay: 'never' },
])('takes %j without a word', (spec) => {
  expect([...errorsOf(policy(spec)), ...warningsOf(policy(spec))]).toEqual([]);
});

it('takes a status without quotes', () => {
  const text = JSON.stringify(policy()).replace('"False"', 'False');
  expect(read(text).resources).toEqual([accepted(policy())]);
  expect(accepted(policy(rule('Live', false)))).toEqual(accepted(policy()));
});

it('is presented as it was written, after it has been stored', () => {
  const kind = kinds.RemediationPolicy;
  const steps = [{ ownerCondition: {}, timeout: '0s' }, { ownerCondition: {} }];
  const document = policy({ steps, maxUnhealthy: 0, maxInFlight: '10%', maxAttempts: 5, oneAtATime: [{}] });
  const stored = kind.codec.decode(kind.codec.encode(accepted(document)));
  expect(stored.spec).toMatchObject({ maxUnhealthy: '0', maxAttempts: '5' });
  expect(validateResource(kind, stored)).toEqual([]);
  expect(presentResource(kind, stored).spec).toStrictEqual(document.spec);
});
