import { mkdtempSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MINUTE } from '@muster/contracts/core';
import { describeExit, spawnTethered, type TetheredProcess } from '@muster/platform/process';
import type { Scope } from '@muster/platform/runtime';
import { reservePorts } from './ports.ts';
import { programPath } from './programs.ts';

export interface Consul {
  readonly url: string;
  readonly port: number;
  /** Changes with each restart. */
  readonly pid: number;
  /** Calls `/v1/PATH` with every right, and rejects with what Consul says if it refuses. */
  call<T>(method: string, path: string, body?: unknown): Promise<T>;
  kill(): Promise<void>;
  /** Kills it if it runs, and starts it on the same ports; with `wipe`, without its data. */
  restart(options?: { wipe?: boolean }): Promise<void>;
}

interface ConsulOptions {
  /** Turns ACLs on. Only this token has any rights to begin with. */
  readonly token?: string;
  /** Added to its configuration file. */
  readonly config?: Readonly<{ ports?: object } & Record<string, unknown>>;
}

/** A real Consul server on loopback, which stores its data on disk. It is an agent too. */
export async function startConsul(scope: Scope, { token, config = {} }: ConsulOptions = {}): Promise<Consul> {
  const folder = mkdtempSync(join(tmpdir(), 'muster-consul-'));
  scope.defer(() => rm(folder, { recursive: true, force: true, maxRetries: 5 }));
  const [port = 0, serverPort, gossipPort] = await reservePorts(3);
  const [configFile, dataDir] = [join(folder, 'consul.json'), join(folder, 'data')];
  writeFileSync(
    configFile,
    JSON.stringify({
      server: true,
      bootstrap_expect: 1,
      node_name: 'lab',
      data_dir: dataDir,
      bind_addr: '127.0.0.1',
      client_addr: '127.0.0.1',
      disable_update_check: true,
      log_level: 'warn',
      performance: { raft_multiplier: 1 },
      limits: { http_max_conns_per_client: 2000 },
      acl: token && { enabled: true, default_policy: 'deny', tokens: { master: token, agent: token } },
      ...config,
      ports: { http: port, server: serverPort, serf_lan: gossipPort, serf_wan: -1, dns: -1, ...config.ports },
    }),
  );

  let agent: TetheredProcess | undefined;
  scope.defer(() => agent?.stop(0));
  const consul: Consul = {
    url: `http://127.0.0.1:${port}`,
    port,
    get pid() {
      return agent?.pid ?? 0;
    },
    async call<T>(method: string, path: string, body?: unknown) {
      const headers = { 'x-consul-token': token ?? '' };
      const response = await fetch(`${consul.url}/v1/${path}`, { method, headers, body: JSON.stringify(body) });
      const text = await response.text();
      if (!response.ok) throw new Error(`Consul refused ${method} ${path}: ${text}`);
      return JSON.parse(text || 'null') as T;
    },
    async kill() {
      agent?.signal('SIGKILL');
      await agent?.exited;
    },
    async restart({ wipe = false } = {}) {
      await consul.kill();
      if (wipe) await rm(dataDir, { recursive: true, force: true });
      const output: string[] = [];
      agent = spawnTethered(programPath('consul'), ['agent', '-config-file', configFile], {
        onLine: (line) => output.push(line) > 50 && output.shift(),
      });
      let failure: string | undefined;
      void agent.exited.then((exit) => (failure = describeExit(exit)));
      for (const deadline = performance.now() + MINUTE; !(await isReady()); await scope.sleep(50)) {
        if (failure === undefined && performance.now() < deadline && !scope.isOver()) continue;
        throw new Error(`consul ${failure ?? 'did not get ready'}:\n${output.join('\n')}`);
      }
    },
  };
  // A server lists itself once it leads.
  const isReady = (): Promise<boolean> =>
    consul.call<unknown[]>('GET', 'catalog/service/consul').then(
      (instances) => instances.length > 0,
      () => false,
    );
  await consul.restart();
  return consul;
}
