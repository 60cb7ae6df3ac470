import { execFile } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { get } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MINUTE } from '@muster/contracts/core';
import { describeExit, spawnTethered, type TetheredProcess } from '@muster/platform/process';
import type { Scope } from '@muster/platform/runtime';
import { reservePorts } from './ports.ts';
import { programPath } from './programs.ts';

/** Only `admin` has any rights to begin with. */
const USERS = ['admin', 'observer', 'manager', 'alice', 'bob'] as const;
type User = (typeof USERS)[number];

export interface Cluster {
  readonly url: string;
  /** The path of a kubeconfig that needs no other file. `server` may be that of a proxy. */
  kubeconfig(user?: User, server?: string): string;
  /** Rejects with what kubectl says if it fails. */
  kubectl(args: readonly string[], options?: { input?: string; user?: User }): Promise<string>;
  killApiServer(): Promise<void>;
  startApiServer(): Promise<void>;
}

interface ClusterOptions {
  /** Those of kube-controller-manager to run, such as endpointslice, garbagecollector and namespace. */
  readonly controllers?: readonly string[];
  /** Whether etcd syncs to disk. */
  readonly sync?: boolean;
}

/** A real etcd and kube-apiserver on loopback. There is no kubelet, so callers write the status of Pods and Nodes. */
export async function startCluster(
  scope: Scope,
  { controllers = [], sync = false }: ClusterOptions = {},
): Promise<Cluster> {
  const folder = mkdtempSync(join(tmpdir(), 'muster-cluster-'));
  scope.defer(() => rm(folder, { recursive: true, force: true, maxRetries: 5 }));
  const file = (name: string, content: string): string => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const output: string[] = [];
  const run = (program: string, flags: Readonly<Record<string, string | number | boolean>>): TetheredProcess => {
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    const child = spawnTethered(programPath(program), args, {
      // A short-lived cluster need not spend its CPU on collecting garbage.
      env: { ...process.env, GOGC: '400', GOMEMLIMIT: '2GiB' },
      onLine: (line) => output.push(line) > 50 && output.shift(),
    });
    scope.defer(() => child.stop(0));
    return child;
  };

  const [port = 0, clientPort = 0, peerPort = 0] = await reservePorts(3);
  const [url, etcdUrl] = [`https://127.0.0.1:${port}`, `http://127.0.0.1:${clientPort}`];
  const secret = randomUUID();
  const tokens = file(
    'tokens.csv',
    USERS.map((user) => `${user}-${secret},${user},${user}${user === 'admin' ? ',system:masters' : ''}\n`).join(''),
  );
  const key = file(
    'key.pem',
    generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'sec1', format: 'pem' }).toString(),
  );
  const certificate = (): Buffer => readFileSync(join(folder, 'certs', 'apiserver.crt'));
  run('etcd', {
    'data-dir': join(folder, 'etcd'),
    'listen-client-urls': etcdUrl,
    'advertise-client-urls': etcdUrl,
    'listen-peer-urls': `http://127.0.0.1:${peerPort}`,
    'unsafe-no-fsync': !sync,
    'log-level': 'error',
  });

  const isReady = (): Promise<boolean> =>
    new Promise<boolean>((resolve) => {
      const options = { ca: certificate(), headers: { authorization: `Bearer admin-${secret}` }, agent: false };
      get(`${url}/readyz`, options, (response) => resolve(response.resume().statusCode === 200)).on('error', () =>
        resolve(false),
      );
    }).catch(() => false);

  let apiServer: TetheredProcess | undefined;
  const cluster: Cluster = {
    url,
    kubeconfig: (user = 'admin', server = url) =>
      file(
        `${user}-${new URL(server).port}.kubeconfig`,
        JSON.stringify({
          apiVersion: 'v1',
          kind: 'Config',
          'current-context': 'lab',
          contexts: [{ name: 'lab', context: { cluster: 'lab', user } }],
          clusters: [
            { name: 'lab', cluster: { server, 'certificate-authority-data': certificate().toString('base64') } },
          ],
          users: [{ name: user, user: { token: `${user}-${secret}` } }],
        }),
      ),
    kubectl: (args, { input, user } = {}) =>
      new Promise((resolve, reject) => {
        const all = ['--kubeconfig', cluster.kubeconfig(user), '--cache-dir', join(folder, 'cache'), ...args];
        const child = execFile(programPath('kubectl'), all, { maxBuffer: 2 ** 28 }, (error, stdout, stderr) =>
          error ? reject(new Error(stderr || error.message)) : resolve(stdout),
        );
        child.stdin?.on('error', () => undefined).end(input);
      }),
    async killApiServer() {
      apiServer?.signal('SIGKILL');
      await apiServer?.exited;
    },
    async startApiServer() {
      apiServer = run('kube-apiserver', {
        'etcd-servers': etcdUrl,
        'bind-address': '127.0.0.1',
        'advertise-address': '127.0.0.1',
        'secure-port': port,
        'endpoint-reconciler-type': 'none',
        'cert-dir': join(folder, 'certs'),
        'token-auth-file': tokens,
        'authorization-mode': 'RBAC',
        'service-account-key-file': key,
        'service-account-signing-key-file': key,
        'service-account-issuer': 'https://kubernetes.default.svc',
        'service-cluster-ip-range': '10.96.0.0/16,fd00:96::/112',
        'disable-admission-plugins': 'ServiceAccount',
        'enable-admission-plugins': 'OwnerReferencesPermissionEnforcement',
      });
      let failure: string | undefined;
      void apiServer.exited.then((exit) => (failure = describeExit(exit)));
      for (const deadline = performance.now() + 2 * MINUTE; !(await isReady()); await scope.sleep(100)) {
        if (failure === undefined && performance.now() < deadline && !scope.isOver()) continue;
        throw new Error(`kube-apiserver ${failure ?? 'did not get ready'}:\n${output.join('\n')}`);
      }
    },
  };
  await cluster.startApiServer();
  if (controllers.length > 0) {
    run('kube-controller-manager', {
      kubeconfig: cluster.kubeconfig(),
      controllers: controllers.join(),
      'leader-elect': false,
      'secure-port': 0,
    });
  }
  return cluster;
}
