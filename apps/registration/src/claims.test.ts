import { Agent, Claim, Hello, Workload, WorkloadGroup } from '@muster/contracts';
import { describe, expect, it } from 'vitest';
import { evaluateClaim } from './claims.ts';
import { describeWorkload } from './templates.ts';
import { checkHello, evaluateHello, hasMissedWelcome } from './sessions.ts';

const sessionOf = (number) => ({ epoch: 'e', number });
const check = (name, port = '80') => ({
  ...{ name, role: 'readiness', dialect: 'kubelet', tcpSocket: { port } },
  ...{ periodSeconds: 1, timeoutSeconds: 1, successThreshold: 1, failureThreshold: 1 },
});
const template = {
  service: 'web',
  ports: { http: 80 },
  labels: { app: 'web', tier: 'a' },
  network: 'n',
  locality: 'eu',
};
const groupOf = (spec = {}) =>
  WorkloadGroup.create({ spec: { template, checks: [check('up')], cleanupAfter: '5s', ...spec } });

it.each([
  ['a native group', undefined, ''],
  ["Istio's group", { apiVersion: 'networking.istio.io/v1', kind: 'WorkloadGroup' }, '10s'],
])('a workload of %s that does not say is cleaned up after %j', (_name, source, want) => {
  const group = WorkloadGroup.create({ spec: { template }, status: { source } });
  expect(describeWorkload('default', Claim.create({ name: 'web-1' }), group).spec.cleanupAfter).toBe(want);
});

function evaluate({ claim, agent = 'vm-1', session = 5, serviceAccount, ...facts }) {
  return evaluateClaim({
    agent: Agent.create({
      metadata: { namespace: 'default', name: agent },
      spec: { serviceAccount },
      status: { session: sessionOf(session) },
    }),
    claim: Claim.create({ name: 'a', ...claim }),
    now: 0,
    ...facts,
  });
}

const fromGroup = { group: 'web', spec: { address: '192.0.2.1' } };
const registered = evaluate({ claim: fromGroup, group: groupOf() }).workload;
const declaredAs = (spec = {}) =>
  Workload.create({
    metadata: { namespace: 'default', name: 'a', uid: 'u' },
    spec: { address: '192.0.2.9', ...spec },
    status: { managedBy: 'manifest' },
  });
const attached = evaluate({ claim: { declared: true }, current: declaredAs() }).workload;

describe('a claim on a group', () => {
  it('copies the template, and lets what the agent sets win', () => {
    const claim = {
      group: 'web',
      labels: { tier: 'b' },
      spec: { address: '192.0.2.1', locality: 'eu/1', checks: [check('up', '81')] },
    };
    expect(evaluate({ claim, group: groupOf() }).workload).toMatchObject({
      metadata: { labels: { app: 'web', tier: 'b' }, generation: 1 },
      spec: {
        service: 'web',
        address: '192.0.2.1',
        network: 'n',
        locality: 'eu/1',
        cleanupAfter: '5s',
        checks: [check('up', '81')],
      },
      status: { managedBy: 'agent/vm-1', group: 'web', agent: 'vm-1', session: sessionOf(5) },
    });
  });

  it('changes only the session on a reconnect', () => {
    const { workload } = evaluate({ claim: fromGroup, group: groupOf(), current: registered, session: 6 });
    expect(workload).toEqual({ ...registered, status: { ...registered.status, session: sessionOf(6) } });
  });

  it('starts a new uid under another service', () => {
    const { workload } = evaluate({
      claim: fromGroup,
      group: groupOf({ template: { service: 'shop' } }),
      current: registered,
    });
    expect(workload.metadata.uid).not.toBe(registered.metadata.uid);
  });

  it('keeps the earlier spec, with a warning, when an edit makes no valid workload', () => {
    const verdict = evaluate({
      claim: fromGroup,
      group: groupOf({ checks: [check('up', 'admin')] }),
      current: registered,
    });
    expect(verdict).toEqual({ workload: registered, warning: expect.stringContaining('admin') });
  });
});

describe('a claim on a declared workload', () => {
  it('writes nothing but the attachment, whatever the address', () => {
    const claim = { declared: true, labels: { a: 'b' }, spec: { address: '192.0.2.1', checks: [check('up')] } };
    const { metadata, spec, status } = evaluate({ claim, current: declaredAs() }).workload;
    expect({ metadata, spec }).toEqual({ metadata: declaredAs().metadata, spec: declaredAs().spec });
    expect(status).toMatchObject({ managedBy: 'manifest', agent: 'vm-1', agentChecks: [check('up')] });
  });

  it('leaves one that takes no reports untouched', () => {
    const current = declaredAs({ reporting: 'ignored' });
    expect(evaluate({ claim: { declared: true }, current })).toEqual({ workload: current, ignored: true });
  });

  it('goes to the later session', () => {
    expect(
      evaluate({ claim: { declared: true }, current: attached, agent: 'vm-2', session: 6 }).workload.status.agent,
    ).toBe('vm-2');
  });
});

it.each([
  { name: 'a missing group', claim: fromGroup, says: 'there is no WorkloadGroup default/web' },
  { name: 'a missing workload', claim: { declared: true }, says: 'there is no Workload default/a' },
  { name: 'a spec that is not valid', claim: { spec: { address: 'no good' } }, says: 'address' },
  { name: "a manifest's workload", claim: {}, current: declaredAs(), says: 'managed by manifest' },
  {
    name: "another agent's workload",
    claim: {},
    agent: 'vm-2',
    session: 6,
    current: registered,
    says: 'managed by agent/vm-1',
  },
  {
    name: "another agent's workload as a declared one",
    claim: { declared: true },
    agent: 'vm-2',
    session: 6,
    current: registered,
    says: 'not a declared one',
  },
  {
    name: 'a takeover from a later session',
    claim: { takeOver: true },
    agent: 'vm-2',
    session: 4,
    current: registered,
    says: 'managed by',
  },
  {
    name: 'an earlier session',
    claim: { declared: true },
    agent: 'vm-2',
    session: 4,
    current: attached,
    says: 'vm-1 has claimed it since',
  },
  {
    name: 'another service account',
    claim: { declared: true },
    serviceAccount: 'b',
    current: declaredAs({ serviceAccount: 'a' }),
    says: 'service account a',
  },
  {
    name: "another account than the group's",
    claim: fromGroup,
    serviceAccount: 'b',
    group: groupOf({ template: { serviceAccount: 'a' } }),
    says: 'service account a',
  },
])('refuses $name, and changes nothing', ({ says, ...facts }) => {
  expect(evaluate(facts)).toEqual({ workload: facts.current, refusal: expect.stringContaining(says) });
});

it('takes over when told to, and keeps the uid', () => {
  const { workload } = evaluate({
    claim: { ...fromGroup, takeOver: true },
    group: groupOf(),
    current: registered,
    agent: 'vm-2',
    session: 6,
  });
  expect(workload).toMatchObject({ metadata: { uid: registered.metadata.uid }, status: { managedBy: 'agent/vm-2' } });
});

describe('a hello', () => {
  const current = Agent.create({ status: { session: sessionOf(5), instance: 'one' } });
  const greet = (hello, stored) =>
    evaluateHello({
      now: 0,
      identity: { namespace: 'default', name: 'vm-1' },
      hello: Hello.create({ instance: 'one', ...hello }),
      current: stored,
      nextSession: () => sessionOf(9),
      timing: { heartbeatMs: 1, leaseMs: 3 },
      zone: '',
      epoch: 'e',
    }).status.session.number;

  it.each([
    { name: 'keeps a running session', hello: { previous: sessionOf(5) }, current, want: 5 },
    { name: 'renews when asked to', hello: { previous: sessionOf(5), renew: true }, current, want: 9 },
    { name: 'starts a session for a new process', hello: { instance: 'two' }, current, want: 9 },
    { name: 'gives the same again after its first answer was lost', hello: {}, current, want: 5 },
    { name: 'and after that of a renewal', hello: { previous: sessionOf(4), renew: true }, current, want: 5 },
    { name: 'starts one if its latest was lost with a rewind', hello: { previous: sessionOf(6) }, current, want: 9 },
    { name: 'starts one in a store that has lost it', hello: { previous: sessionOf(5) }, current: undefined, want: 9 },
    {
      name: 'starts one in place of a session from a backup',
      hello: { previous: { epoch: 'old', number: 5 } },
      current: Agent.create({ status: { session: { epoch: 'old', number: 5 }, instance: 'one' } }),
      want: 9,
    },
    { name: 'starts one in a rewound store', hello: { instance: 'two', previous: sessionOf(6) }, current, want: 9 },
  ])('$name', ({ hello, current, want }) => {
    expect(greet(hello, current)).toBe(want);
  });

  it.each([
    { name: 'its first', hello: {}, want: true },
    { name: 'that of a renewal', hello: { previous: sessionOf(4) }, want: true },
    { name: 'none, if it names the stored session', hello: { previous: sessionOf(5) }, want: false },
    { name: 'none, if the store was rewound', hello: { previous: sessionOf(6) }, want: false },
    { name: 'none, from a new process', hello: { instance: 'two' }, want: false },
  ])('shows a missed welcome: $name', ({ hello, want }) => {
    expect(hasMissedWelcome(current.status, Hello.create({ instance: 'one', ...hello }))).toBe(want);
  });

  it('is refused to a process that another has superseded', () => {
    expect(() => greet({ instance: 'zero', previous: sessionOf(4), renew: true }, current)).toThrow(
      'another agent has said hello as default/vm-1',
    );
  });

  it.each([
    { claims: [{ name: 'a.>' }], says: '"a.>" is no valid name' },
    { claims: [{ name: 'a', group: '*' }], says: '"*" is no valid name' },
    { claims: [{ name: 'a' }, { name: 'a' }], says: 'two workloads are named a' },
  ])('is refused with: $says', ({ claims, says }) => {
    expect(() => checkHello(Hello.create({ claims }))).toThrow(says);
  });
});
