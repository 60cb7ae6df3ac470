import { expect, it } from 'vitest';
import { commands } from '../commands.ts';
import { suggest } from './suggest.ts';

it.each([
  { line: 'de', want: ['dev', 'describe', 'delete'] },
  { line: '--v', want: ['--version'] },
  { line: 'help wat', want: ['watch'] },
  { line: '-n shop hi', want: ['history'] },
  { line: 'token ', want: ['create', 'list', 'revoke'] },
  { line: 'serve r', want: ['registration', 'remediation', 'router'] },
  { line: 'serve gateway --tls-', want: ['--tls-cert', '--tls-key'] },
  { line: 'serve dns --log-level w', want: ['warn'] },
  { line: 'get work', want: ['workloads', 'workloadgroups'] },
  { line: 'get -n shop -A hea', want: ['health'] },
  { line: 'delete hea', want: [] },
  { line: 'get workloads work', want: [] },
  { line: 'get workloads -o j', want: ['json'] },
  { line: 'get workloads --output=y', want: ['--output=yaml'] },
  { line: 'watch --state dead,unr', want: ['dead,unready'] },
  { line: 'token create --role a', want: ['agent', 'admin'] },
  { line: 'get -n ', want: [] },
  { line: 'nonsense ', want: [] },
  { line: 'apply -f ', want: 'files' },
  { line: 'restore ', want: 'files' },
  { line: 'dev --data-dir=', want: 'files' },
])('completes "muster $line"', async ({ line, want }) => {
  const found = await suggest(commands, line.split(' '));
  expect(found === 'files' ? found : found.map(({ word }) => word)).toEqual(want);
});
