import { agentCalls, Hello, Report } from '@muster/contracts';
import { call, tell } from '@muster/platform/nats';
import { expect } from 'vitest';
import { connectTo } from './bus.ts';

export const manifest = (kind, name, spec, metadata = {}) => ({
  apiVersion: 'muster.dev/v1',
  kind,
  metadata: { name, ...metadata },
  spec,
});

/** A check that gives its verdict on the first result, and is patient with a loaded machine. */
export const quick = (name, handler) => ({
  name,
  periodSeconds: 0.1,
  timeoutSeconds: 10,
  failureThreshold: 1,
  ...handler,
});

export const stateOf = (fleet, name) => expect.poll(() => fleet.health(name)?.state);

export const conditionOf = (event, type) => event?.conditions.find((condition) => condition.type === type);

/** Undefined if there is none. */
export async function read(fleet, plural, name) {
  const response = await fetch(`${fleet.url}/v1/namespaces/default/${plural}/${name}`);
  return response.ok ? response.json() : undefined;
}

/** Speaks the agents' protocol one message at a time, to send what a real agent sends only by accident. */
export async function scriptedAgent(fleet, name, claims) {
  const bus = await connectTo(fleet.nats, { namespace: 'default', name });
  let starts = 0;
  return {
    /** One that names no previous session is from a new process. */
    hello(draft = {}) {
      if (!draft.previous) starts++;
      return call(bus, agentCalls.hello, Hello.create({ instance: `${name}-${starts}`, claims, ...draft }));
    },
    report: ({ session, position }, sequence, status) =>
      call(
        bus,
        agentCalls.report,
        Report.create({
          ...{ session, position, sequence, complete: true },
          workloads: claims.map((claim) => ({ name: claim.name, results: [{ name: 'up', status }] })),
        }),
      ),
    /** Returns once NATS has all that was sent. */
    flush: () => bus.connection.flush(),
    /** Until the test ends, or the returned function is called. */
    beat({ session, assignmentChecksum }) {
      const scope = bus.context.scope.child();
      scope.every(100, () => tell(bus, agentCalls.heartbeat, { session, assignmentChecksum, sequence: 0 }));
      return () => scope.end();
    },
  };
}

/** Agents without workloads that stay, so that the silence of as many others is no mass silence. */
export async function steadyAgents(fleet, count) {
  for (let i = 0; i < count; i++) {
    const agent = await scriptedAgent(fleet, `steady-${i}`, []);
    agent.beat(await agent.hello());
  }
}

export const ttlClaim = (name, spec = {}) => ({
  name,
  spec: {
    service: 'web',
    address: '192.0.2.1',
    checks: [
      {
        name: 'up',
        role: 'readiness',
        dialect: 'kubelet',
        ttl: '1h',
        periodSeconds: 1,
        timeoutSeconds: 1,
        successThreshold: 1,
        failureThreshold: 1,
      },
    ],
    ...spec,
  },
});

/** Returns once a lease and a cleanup have run their course, by watching those of an agent that never comes back. */
export async function outlastALease(fleet, name = 'canary') {
  const agent = await scriptedAgent(fleet, name, [ttlClaim(name)]);
  await expect.poll(async () => agent.report(await agent.hello(), 1, 'passing')).toEqual({});
  await stateOf(fleet, name).toBe('removed');
}
