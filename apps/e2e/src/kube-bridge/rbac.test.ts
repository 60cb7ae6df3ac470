import { expect, it } from 'vitest';
import { muster } from '../support/muster.ts';

it.each([
  { flags: ['--manage', 'itsio'], want: /--manage: "itsio" is not one of all, .*istio/ },
  { flags: ['--adapters', 'resources', '--manage', 'istio'], want: /istio, which is not among --adapters/ },
  { flags: ['--secret-namespaces', '*'], want: /"\*" is not a namespace/ },
  { flags: ['--adapters', 'pods,resources', '--secret-namespaces', 'capi'], want: /no adapter reads Secrets/ },
  { flags: ['--bind-roles', '*'], want: /"\*" is not a list of ClusterRoles/ },
  { flags: ['-n', 'Ops'], want: /"Ops" is not a namespace/ },
])('muster kubernetes rbac refuses $flags', async ({ flags, want }) => {
  expect(await muster(['kubernetes', 'rbac', ...flags])).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(want),
  });
});
