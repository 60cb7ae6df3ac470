import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '@muster/contracts/core';
import { natsSettings, startNatsServer, type NatsServer } from '@muster/platform/nats-server';
import type { Scope } from '@muster/platform/runtime';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { reservePorts } from './ports.ts';
import { startTcpProxy, type TcpProxy } from './tcp-proxy.ts';

const FORMING_MS = 60 * SECOND;

interface NatsClusterOptions {
  readonly binary: string;
  /** Three by default. One is a lone server, which knows of no cluster. */
  readonly size?: 1 | 3;
  /** Whether each write is synced to disk. */
  readonly sync?: boolean;
  /** The most that the account stores, in bytes, over all servers. */
  readonly limit?: number;
  /** A nats.conf with accounts of its own, read at each start. `start` then does not wait for the cluster to form. */
  readonly configFile?: string;
  readonly onLine?: (server: string, line: string) => void;
}

interface ClusterServer {
  readonly name: string;
  readonly url: string;
  /** The last one that was started. */
  readonly process: NatsServer;
  /** Does nothing if it runs. */
  start(): Promise<void>;
  kill(): Promise<void>;
  /** Its routes to the other two. Clients reach it without them. */
  readonly routes: readonly TcpProxy[];
}

/** Real servers with JetStream on loopback, whose routes can be cut. */
export class NatsCluster {
  private constructor(
    readonly servers: readonly ClusterServer[],
    private readonly folder: string,
  ) {}

  static async start(scope: Scope, options: NatsClusterOptions): Promise<NatsCluster> {
    const { size = 3 } = options;
    const folder = mkdtempSync(join(tmpdir(), 'muster-nats-'));
    scope.defer(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
    const [nowhere = 0, ...ports] = await reservePorts(2 * size + 1);
    const routePorts = ports.splice(size);
    const proxies = await Promise.all(
      routePorts.map((port) => startTcpProxy(scope, { url: `nats://127.0.0.1:${port}` })),
    );

    // A ring: each server dials the next. What it says of its own address leads nowhere, so no route avoids the proxies.
    const servers = ports.map(async (port, index): Promise<ClusterServer> => {
      const name = `nats-${index + 1}`;
      const routes = [index, (index + 1) % size].flatMap((at) => proxies[at] ?? []);
      const configFile = join(folder, `${name}.conf`);
      const open = {
        ...natsSettings(options.sync === true ? 'always' : 'default'),
        // A server's own limit is checked as each replica stores a record, so reaching it makes them differ for good.
        accounts: { MUSTER: { jetstream: { max_file: options.limit ?? -1 }, users: [{ user: 'anyone' }] } },
        no_auth_user: 'anyone',
      };
      const cluster = {
        name: 'muster',
        listen: `127.0.0.1:${routePorts[index]}`,
        advertise: `127.0.0.1:${nowhere}`,
        routes: [routes[1]?.url],
        ping_interval: '1s',
        ping_max: 2,
      };
      const config = { server_name: name, ...(options.configFile === undefined && open), ...(size > 1 && { cluster }) };
      const entries = Object.entries(config).map(([key, value]) => `${key}: ${JSON.stringify(value, null, 2)}`);
      const onLine = (line: string): void => options.onLine?.(name, line);
      return launch(scope, { name, routes }, () => {
        const given = options.configFile && readFileSync(options.configFile, 'utf8');
        writeFileSync(configFile, [given, ...entries].join('\n'));
        return startNatsServer({
          binary: options.binary,
          dataDir: join(folder, 'data', name),
          port,
          configFile,
          onLine,
        });
      });
    });
    const cluster = new NatsCluster(await Promise.all(servers), folder);
    if (options.configFile === undefined) await cluster.form();
    return cluster;
  }

  get url(): string {
    return this.servers.map(({ url }) => url).join();
  }

  /** Kills every server and deletes what it stored. */
  async destroy(): Promise<void> {
    await Promise.all(this.servers.map((server) => server.kill()));
    rmSync(join(this.folder, 'data'), { recursive: true, maxRetries: 5 });
  }

  /** Starts empty servers. */
  async form(): Promise<void> {
    await Promise.all(this.servers.map((server) => server.start()));
    if (!(await canReplicate(this.url, this.servers.length))) throw new Error('the NATS servers formed no cluster');
  }
}

async function canReplicate(url: string, replicas: number): Promise<boolean> {
  const connection = await connect({ servers: url.split(',') });
  const { streams } = await jetstreamManager(connection, { checkAPI: false, timeout: SECOND });
  let isPlaced = false;
  for (const deadline = performance.now() + FORMING_MS; !isPlaced && performance.now() < deadline; await sleep(100)) {
    isPlaced = await streams.add({ name: 'PROBE', num_replicas: replicas }).then(Boolean, () => false);
  }
  await streams.delete('PROBE').catch(() => undefined);
  await connection.close();
  return isPlaced;
}

async function launch(
  scope: Scope,
  facts: Pick<ClusterServer, 'name' | 'routes'>,
  spawn: () => Promise<NatsServer>,
): Promise<ClusterServer> {
  let running: NatsServer | undefined;
  const run = async (): Promise<NatsServer> => {
    const started = (running = await spawn());
    void started.exited.then(() => (running = running === started ? undefined : running));
    return started;
  };
  const server = {
    ...facts,
    url: '',
    process: await run(),
    async start(): Promise<void> {
      if (!running) server.process = await run();
    },
    async kill(): Promise<void> {
      server.process.signal('SIGKILL');
      await server.process.exited;
      running = undefined;
    },
  };
  server.url = server.process.url;
  scope.defer(() => server.kill());
  return server;
}
