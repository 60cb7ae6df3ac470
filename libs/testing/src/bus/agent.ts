import { agentCalls, Heartbeat, Hello, Report, type Claim, type Draft, type Welcome } from '@muster/contracts';
import { call, tell, type Bus } from '@muster/platform/nats';
import type { Clock } from '@muster/platform/runtime';
import { connectTo } from './client.ts';

interface ScriptedAgent {
  readonly bus: Bus;
  /** One that names no previous session is from a new process. */
  hello(draft?: Draft<Hello>): Promise<Welcome>;
  /** Gives the check `up` of each of its workloads this status. */
  report(welcome: Welcome, sequence: number, status: string): Promise<unknown>;
  /** Returns once NATS has all that was sent. */
  flush(): Promise<void>;
  /** Sends heartbeats until the test ends, or the returned function is called. */
  beat(welcome: Welcome): () => Promise<void>;
}

/** Speaks the agents' protocol one message at a time, to send what a real agent sends only by accident. */
export async function scriptedAgent(
  { nats, clock }: { readonly nats: { readonly url: string }; readonly clock?: Clock },
  name: string,
  claims: readonly Draft<Claim>[],
): Promise<ScriptedAgent> {
  const bus = await connectTo(nats, { namespace: 'default', name });
  let starts = 0;
  return {
    bus,
    hello(draft = {}) {
      if (!draft.previous) starts++;
      return call(bus, agentCalls.hello, Hello.create({ instance: `${name}-${starts}`, claims, ...draft }));
    },
    report({ session, position }, sequence, status) {
      const workloads = claims.map((claim) => ({ name: claim.name, results: [{ name: 'up', status }] }));
      return call(bus, agentCalls.report, Report.create({ session, position, sequence, complete: true, workloads }));
    },
    flush: () => bus.connection.flush(),
    beat({ session, assignmentChecksum, heartbeatMs }) {
      const scope = bus.context.scope.child(clock);
      scope.every(heartbeatMs, () =>
        tell(bus, agentCalls.heartbeat, Heartbeat.create({ session, assignmentChecksum })),
      );
      return () => scope.end();
    },
  };
}

const TIMING = { periodSeconds: 1, timeoutSeconds: 1, successThreshold: 1, failureThreshold: 1 };

/** A workload with the one check that a scripted agent reports on. */
export function ttlClaim(name: string, spec = {}): Draft<Claim> {
  const check = { name: 'up', role: 'readiness', dialect: 'kubelet', ttl: '1h', ...TIMING };
  return { name, spec: { service: 'web', address: '192.0.2.1', checks: [check], ...spec } };
}
