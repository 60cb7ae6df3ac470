import { Reporter } from '@muster/agent/session';
import { agentCalls, apiCalls, Claim, kinds, streams } from '@muster/contracts';
import { fields } from '@muster/domain/manifests';
import { call } from '@muster/platform/nats';
import { readOne } from '@muster/platform/store';
import {
  connectTo,
  LARGE_LABELS,
  refuseLargeWrites,
  scriptedAgent,
  ttlClaim,
  untilDelivered,
} from '@muster/testing/bus';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { startFleet } from './support/fleet.ts';
import { stateOf } from './support/scenarios.ts';

let fleet;
let bus;
beforeAll(async () => {
  const services = ['registration', 'health-aggregation'];
  fleet = await startFleet({ services, processes: ['registration'], env: { MUSTER_LEASE: '1h' } });
  bus = await connectTo(fleet.nats);
});

const stored = (name) => readOne(bus, kinds.Workload, kinds.Workload.key('default', name));

it('shows the new labels of an agent that restarts inside its lease', async () => {
  const claims = (version) => [{ ...ttlClaim('relabelled'), labels: { version } }];
  const agent = await scriptedAgent(fleet, 'relabelled', claims('v1'));
  await agent.report(await agent.hello(), 1, 'passing');
  await agent.report(await agent.hello({ instance: 'restarted', claims: claims('v2') }), 1, 'passing');
  await expect
    .poll(() => fleet.health('relabelled'))
    .toMatchObject({ labels: { version: 'v2' }, state: 'healthy', previousState: 'healthy' });
});

it('takes a hello over a record of the agent that does not decode', async () => {
  await bus.connection.request(kinds.Agent.key('default', 'garbled'), Uint8Array.of(255, 255, 255), {
    timeout: 30_000,
  });
  const agent = await scriptedAgent(fleet, 'garbled', [ttlClaim('garbled')]);
  await agent.report(await agent.hello(), 1, 'passing');
  await stateOf(fleet, 'garbled').toBe('healthy');
});

it('cleans up no agent whose hello waits in line, and lets a leave call that hello off', async () => {
  const [back, leaver] = await Promise.all(
    ['back', 'leaver'].map((name) => scriptedAgent(fleet, name, [ttlClaim(name)])),
  );
  const { session } = await back.hello();
  await leaver.report(await leaver.hello(), 1, 'passing');
  const claims = Array.from({ length: 600 }, (_, index) => ({ name: `absent-${index}`, declared: true }));
  const large = await scriptedAgent(fleet, 'large', claims);
  const leaving = await connectTo(fleet.nats, { namespace: 'default', name: 'leaver' });

  // All of it waits in the service's socket, and the first hello takes up a whole turn.
  const service = fleet.service('registration');
  await service.freeze();
  const answers = [];
  for (const [send, from] of [
    [() => large.hello(), large],
    [() => back.hello(), back],
    [() => leaver.hello(), leaver],
    [
      () => call(bus, apiCalls.release, { namespace: 'default', agent: 'back', session, workloads: ['back'] }),
      bus.connection,
    ],
    [() => call(bus, apiCalls.pingRegistration, {}), bus.connection],
    [() => call(leaving, agentCalls.leave, { instance: 'leaver-1' }), leaving.connection],
  ]) {
    answers.push(
      send().then(
        () => 'done',
        ({ message }) => message,
      ),
    );
    await from.flush();
  }
  await untilDelivered(bus, 'registration');
  service.thaw();
  expect(await Promise.all(answers)).toEqual([
    ...['done', 'done', expect.stringContaining('has dropped the request')],
    ...[expect.stringContaining('is back'), expect.stringContaining('hellos to work off'), 'done'],
  ]);
  await stateOf(fleet, 'leaver').toBe('removed');
  expect((await stored('back')).status.session.number).toBeGreaterThan(session.number);
});

it('stores a report whose first write failed', async () => {
  const claim = {
    ...ttlClaim('retried', { checks: [fields.check.parse({ name: 'up', ttl: '1h' })] }),
    labels: LARGE_LABELS,
  };
  const results = [{ name: 'up', status: 'failing', message: '' }];
  const allow = await refuseLargeWrites(bus, streams.journal);
  onTestFinished(allow);
  let tries = 0;
  bus.connection.subscribe('muster.v1.agent.default.retried.report', { callback: () => void tries++ });
  await bus.connection.flush();
  const link = await connectTo(fleet.nats, { namespace: 'default', name: 'retried' });
  new Reporter(link, { claims: [Claim.create(claim)] }, { assign() {}, resultsOf: () => results });
  await expect.poll(() => tries).toBeGreaterThan(1);
  expect(fleet.health('retried')).toBeUndefined();
  await allow();
  await stateOf(fleet, 'retried').toBe('unready');
});
