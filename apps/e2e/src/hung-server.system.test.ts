import { streams } from '@muster/contracts';
import { natsBinary, testContext } from '@muster/testing';
import { NatsCluster } from '@muster/testing/lab';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { expect, it } from 'vitest';
import { startFleet } from './support/fleet.ts';

const DEFAULTS = { MUSTER_HEARTBEAT_INTERVAL: '', MUSTER_LEASE: '', MUSTER_CLEANUP_AFTER: '' };
const LIVE = ['live-1', 'live-2', 'live-3'];

/** One whose loss does not end health-aggregation's term, which would start every lease afresh. */
async function chooseVictim(cluster, fleet) {
  const connection = await connect({ servers: fleet.nats.url, ...fleet.secrets?.loginOf('registration') });
  const manager = await jetstreamManager(connection, { checkAPI: false });
  const clusterOf = async ({ name }) => (await manager.streams.info(name)).cluster;
  for (const stream of Object.values(streams)) {
    await expect
      .poll(async () => (await clusterOf(stream)).replicas?.map(({ current }) => current))
      .toEqual([true, true]);
  }
  const { leader } = await clusterOf(streams.leases);
  // The other services are on the first.
  const victim = cluster.servers.slice(1).find(({ name }) => name !== leader);

  async function isWatchedOnVictim({ name }) {
    const all = await manager.consumers.list(name).next();
    const own = all.filter(({ config }) => config.deliver_subject?.includes('health-aggregation'));
    return own.toSorted((a, b) => a.created.localeCompare(b.created)).at(-1).cluster.leader === victim.name;
  }
  // NATS places a watch at random. With credentials, nobody may list them.
  while (!fleet.secrets && ((await isWatchedOnVictim(streams.journal)) || (await isWatchedOnVictim(streams.resources))))
    await fleet.service('health-aggregation').restart();
  await connection.close();
  return victim;
}

/** The live workloads that turned unknown before a dead one did, with these services on the server that hangs. */
async function falseAlarms(secured, onVictim) {
  let cluster;
  async function launchNats(configFile) {
    cluster = await NatsCluster.start(testContext().scope, { binary: natsBinary(), configFile });
    return cluster.servers[0];
  }
  const services = ['registration', 'health-aggregation', 'gateway'];
  const fleet = await startFleet({ secured, services, launchNats, env: DEFAULTS });
  const victim = await chooseVictim(cluster, fleet);
  // Given one URL, a client learns the others from its server.
  const env = { MUSTER_NATS_URL: victim.url };
  for (const name of onVictim) await fleet.service(name).restart({ env });

  const healthOf = async (workload) => (await fleet.client().health({ workload }))[0];
  const stateOf = (name) => expect.poll(async () => (await healthOf(name))?.state, { interval: 500 });
  const start = async (name) => {
    const workloads = [{ name, address: '127.0.0.1', reporting: 'required' }];
    const agent = await fleet.startAgent({ name, workloads }, { env });
    await stateOf(name).toBe('healthy');
    return agent;
  };
  const [dead] = await Promise.all(['dead', ...LIVE].map(start));
  const before = await Promise.all(LIVE.map(healthOf));
  victim.process.signal('SIGSTOP');
  await dead.stop();
  await stateOf('dead').toBe('unknown');
  // What comes after it shows that no event of the same moment is still on its way.
  await fleet.startAgent({ name: 'later', workloads: [{ name: 'later', address: '127.0.0.1' }] });
  await stateOf('later').toBe('healthy');
  const after = await Promise.all(LIVE.map(healthOf));
  return after.filter(({ revision }, i) => revision !== before[i].revision).map(({ workload }) => workload);
}

it('marks only the dead unknown while one NATS server of three hangs, at the default lease', async () => {
  const [agents, aggregation, securedAgents, securedAggregation] = await Promise.all([
    falseAlarms(false, []),
    falseAlarms(false, ['health-aggregation']),
    falseAlarms(true, ['auth']),
    falseAlarms(true, ['auth', 'health-aggregation']),
  ]);
  expect({ agents, aggregation, securedAgents, securedAggregation }).toEqual({
    agents: [],
    aggregation: [],
    securedAgents: [],
    securedAggregation: [],
  });
});
