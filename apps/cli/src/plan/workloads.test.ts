import { expect, it } from 'vitest';
import { renderReport } from './render.ts';
import { ago, NOW, plan } from './test/objects.ts';

const native = (kind, name, spec, status?, metadata = {}) => ({
  apiVersion: 'muster.dev/v1',
  kind,
  metadata: { name, labels: { app: 'web' }, ...metadata },
  spec,
  status,
});
const policy = (spec = {}, name = 'web') =>
  native('RemediationPolicy', name, {
    selector: { matchLabels: { app: 'web' } },
    unhealthyConditions: [
      { type: 'Live', status: 'False', timeout: '30s' },
      { type: 'node/Ready', status: 'False', timeout: '30s' },
    ],
    startupTimeout: '5m',
    steps: [{ agent: { action: 'restart' } }, { webhook: { name: 'replace' } }],
    ...spec,
  });
const checked = { checks: [{ name: 'up', role: 'liveness', tcpSocket: { port: 80 } }] };
const failed = (type, age, rest = {}) => ({ conditions: [{ type, status: 'False', since: ago(age), ...rest }] });
const workload = (name, status?, spec = checked, metadata?) => native('Workload', name, spec, status, metadata);

it.each([
  ['needs no reports', 'healthy', workload('a', undefined, {})],
  ['has yet to be applied', 'pending', workload('a')],
  ['has long had no report', 'unhealthy', workload('a', undefined, checked, { creationTimestamp: ago(301) })],
  ['has just died', 'pending', workload('a', { state: 'dead', ...failed('Live', 30) })],
  ['has been dead for too long', 'unhealthy', workload('a', { state: 'dead', ...failed('Live', 31) })],
  ['has conditions and no state', 'unhealthy', workload('a', failed('Live', 31))],
  ['is only unready', 'healthy', workload('a', { state: 'unready', ...failed('Ready', 999) })],
  ['is lost, with no rule for that', 'unsettled', workload('a', failed('Connected', 999))],
  ['is in maintenance', 'excluded', workload('a', { state: 'maintenance', ...failed('Live', 31) })],
  ['is observed to fail', 'unhealthy', workload('a', undefined, { observed: failed('node/Ready', 31) })],
  [
    'was last observed before its deadline',
    'pending',
    workload('a', undefined, { observed: { ...failed('node/Ready', 99), staleSince: ago(98) } }),
  ],
])('a workload that %s is %s', (_name, standing, object) => {
  expect(plan([policy(), object]).targets).toMatchObject([{ name: 'a', standing }]);
});

it('skips other kinds, whatever they hold', () => {
  const others = [native('Webhook', 'a', {}), native('Agent', 'a', {}), { apiVersion: 'apps/v1', kind: 'Deployment' }];
  expect(plan([policy(), ...others]).notes).toEqual(
    ['Webhook', 'Agent', 'Deployment'].map((kind) => expect.stringMatching(new RegExp(`${kind}.*skipped`))),
  );
});

it('sorts policies, and warns of those that share targets', () => {
  const { reports } = plan([policy({}, 'b'), policy({}, 'a'), workload('w')]);
  expect(reports.map(({ name, warnings }) => [name, warnings.at(-1)])).toEqual([
    ['a', expect.stringContaining('shares targets with b')],
    ['b', expect.stringContaining('shares targets with a')],
  ]);
});

it('gives the reasons in a table', () => {
  const { reports } = plan([
    policy({ dryRun: true, maxUnhealthy: '100%' }),
    workload('web-1', undefined, {}),
    workload('web-2', failed('Live', 90, { message: 'up: refused\x1b[2J' })),
    workload('web-3', failed('Live', 60)),
    workload('web-4', { state: 'maintenance', reason: 'maintenance kernel' }),
    workload('web-10', failed('Live', 10)),
  ]);
  expect(renderReport(reports[0], NOW)).toEqual([
    'RemediationPolicy default/web would repair 1 target now, by action restart, then webhook replace, if it were no dry run.',
    'The budget is open: 3 of 4 targets are not healthy (2 unhealthy, 1 not yet timed out); maxUnhealthy 100% allows at most 4.',
    'Held back: 1 of 1 repairs at a time is under way (web-2).',
    '',
    'TARGET   VERDICT     PLAN         REASON',
    'web-2    unhealthy   repair       Live is False (up: refused\\u001b[2J), which the policy allows for 30s',
    'web-3    unhealthy   held         Live is False, which the policy allows for 30s',
    'web-4    excluded    none         maintenance kernel',
    'web-10   pending     due in 20s   Live is False, which the policy allows for 30s',
  ]);
});
