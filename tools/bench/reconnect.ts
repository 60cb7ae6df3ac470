import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { SECOND } from '@muster/contracts/core';
import type { Login } from '@muster/platform/nats';
import { findNatsServer, startNatsServer } from '@muster/platform/nats-server';
import { Client } from '@muster/sdk/client';
import { AgentFleet } from './agents.ts';
import { waitFor, type Benchmark } from './benchmark.ts';
import { WORKLOADS_PER_HOST } from './layout.ts';
import { MUSTER_BIN, scratchDir, startService } from './processes.ts';
import { Subscriber } from './subscriber.ts';

const AGENTS = 1000;
/** Long enough that agents are trying at every moment, as when the server comes back from a real outage. */
const OUTAGE_MS = 2 * SECOND;
/** A lease, and a heartbeat more. */
const AFTERMATH_MS = 12 * SECOND;

/** NATS restarts under agents that have credentials. The time runs from when it is ready until each is welcomed again. */
export const reconnect: Benchmark = async ({ scope, scale }) => {
  const count = Math.ceil(AGENTS * scale);
  const scratch = await scratchDir(scope);
  const secrets = join(scratch, 'secrets');
  await promisify(execFile)(process.execPath, [MUSTER_BIN, 'init', secrets]);
  const read = (name: string): Promise<string> => readFile(join(secrets, name), 'utf8');
  const ca = await read('ca.crt');

  const server = {
    binary: await findNatsServer(),
    dataDir: join(scratch, 'store'),
    configFile: join(secrets, 'nats/nats.conf'),
  };
  let nats = await startNatsServer({ ...server, port: 0 });
  scope.defer(() => nats.stop());
  const { url: natsUrl, port } = nats;
  const serve = (name: string): ReturnType<typeof startService> =>
    startService(scope, name, natsUrl, '--credentials', join(secrets, name, 'credentials.json'));
  const [gateway] = await Promise.all([
    serve('gateway'),
    ...['auth', 'registration', 'health-aggregation', 'membership'].map(serve),
  ]);

  const admin = new Client({ url: gateway.url, token: await read('admin/token') });
  const { token } = await admin.createToken({ role: 'agent' });
  const login = JSON.parse(await read('gateway/credentials.json')) as Login;
  const joining = scope.child();
  const agents = await AgentFleet.start(scope, {
    natsUrl,
    subscriber: await Subscriber.start(joining, natsUrl, { identity: { namespace: '', name: login.user }, login, ca }),
    workloads: count * WORKLOADS_PER_HOST,
    secretsOf: (user) => ({ ca, token, login: { user, password: randomBytes(32).toString('hex') } }),
  });
  await joining.end();

  const start = new Date();
  await nats.stop();
  await scope.sleep(OUTAGE_MS);
  agents.welcomed.clear();
  nats = await startNatsServer({ ...server, port });
  const readyAt = performance.now();
  await waitFor('the agents to be back', () => agents.welcomed.size === count);
  const seconds = (performance.now() - readyAt) / SECOND;

  await scope.sleep(AFTERMATH_MS);
  // An agent that was marked unknown has workloads that are, or that have been connected only since then.
  const lost = (await admin.health()).filter(({ conditions }) =>
    conditions.some(({ type, since }) => type === 'Connected' && new Date(since) >= start),
  );
  return {
    reconnectSeconds: { muster: seconds },
    reconnectUnknownAgents: { muster: new Set(lost.map(({ agent }) => agent)).size },
  };
};
