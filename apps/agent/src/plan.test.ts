import { Assignment, Claim } from '@muster/contracts';
import { expect, it } from 'vitest';
import { planOf } from './plan.ts';

const exec = (name, program) => ({ name, exec: { command: [program] } });
const claim = (checks) => Claim.create({ spec: { checks } });

it.each([
  { name: 'refuses a command from elsewhere', assigned: [exec('a', 'remote')], want: ['refused'] },
  { name: 'runs it if the file allows', assigned: [exec('a', 'remote')], allowRemoteExec: true, want: ['remote'] },
  { name: 'runs any other kind of check', assigned: [{ name: 'a', tcpSocket: { port: '1' } }], want: ['tcp'] },
  {
    name: "runs the file's own definition, whatever comes back under its name",
    own: [exec('a', 'own')],
    assigned: [exec('a', 'forged')],
    allowRemoteExec: true,
    want: ['own'],
  },
  { name: 'starts a new check of the file before the control plane knows', own: [exec('a', 'own')], want: ['own'] },
  {
    name: 'does not take a check that has just left the file for a remote one',
    answered: [exec('a', 'own')],
    assigned: [exec('a', 'own')],
    want: [],
  },
])('the agent $name', ({ own = [], answered = own, assigned = [], allowRemoteExec = false, want }) => {
  const placement = { claim: claim(answered), assignment: Assignment.create({ spec: { checks: assigned } }) };
  const { checks, probes } = planOf(claim(own), placement, { allowRemoteExec, probesLoopback: false });
  expect(checks.map((check) => (probes.has(check.name) ? 'refused' : (check.exec?.command[0] ?? 'tcp')))).toEqual(want);
});

it.each([
  { probesLoopback: false, want: '192.0.2.10' },
  { probesLoopback: true, want: '' },
])('probes "$want" if told to prefer loopback is $probesLoopback', ({ probesLoopback, want }) => {
  const placement = { claim: claim([]), assignment: Assignment.create({ spec: { address: '192.0.2.10' } }) };
  expect(planOf(claim([]), placement, { allowRemoteExec: false, probesLoopback }).address).toBe(want);
});
