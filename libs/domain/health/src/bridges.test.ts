import { Workload } from '@muster/contracts';
import { expect, it } from 'vitest';
import { evaluateBridge } from './bridges.ts';
import { evaluateWorkload } from './events.ts';

it.each([
  { name: 'renews', seen: { isRenewed: true }, want: 'live' },
  { name: 'is silent within its lease', seen: { silentMs: 14_999 } },
  { name: 'is silent for its lease', seen: { silentMs: 15_000 }, want: 'gone' },
  { name: 'is still reading its cluster', seen: { isRenewed: true, hasTrouble: true, troubledMs: 14_999 } },
  {
    name: 'runs with a lasting trouble',
    seen: { isRenewed: true, hasTrouble: true, troubledMs: 15_000 },
    want: 'live',
  },
])('a bridge that $name is $want', ({ seen, want }) => {
  expect(evaluateBridge({ silentMs: 0, isRenewed: false, hasTrouble: false, troubledMs: 0, ...seen })).toBe(want);
});

const check = {
  name: 'kubernetes',
  status: 'passing',
  message: '',
  role: 'readiness',
  added: { manager: 'kube/east' },
};
const pod = { spec: { reporting: 'required' }, added: [check] };

it.each([
  { name: 'a pod', ...pod, steps: ['gone'], want: 'unknown' },
  { name: 'a pod, under a new leader', ...pod, steps: ['gone', undefined], want: 'unknown' },
  { name: 'a pod, under a new leader', ...pod, steps: ['live', undefined], want: 'healthy' },
  { name: 'a pod', ...pod, steps: ['gone', 'live'], want: 'healthy' },
  { name: 'a Node', spec: { observed: { attachment: 'found' } }, steps: ['gone'], want: 'unknown' },
  { name: 'what is only declared in the cluster', steps: ['gone'], want: 'healthy' },
  { name: 'what has an agent too', ...pod, link: 'live', steps: ['gone'], want: 'healthy' },
])('$name is $want after its bridge was $steps', ({ spec, added = [], link = 'none', steps, want }) => {
  const workload = Workload.create({ spec, status: { managedBy: 'kube/east', source: { cluster: 'east' } } });
  const facts = { workload, link: { state: link }, mesh: '', report: [], editAdded: () => added };
  const event = steps.reduce(
    (before, state) => evaluateWorkload({ ...facts, bridges: new Map(state && [['east', state]]) }, before, 't'),
    undefined,
  );
  expect(event).toMatchObject({ state: want, lastReportedState: 'healthy' });
});
