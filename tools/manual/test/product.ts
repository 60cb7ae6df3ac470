import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { startHttpServer, tempDir, testContext } from '@muster/testing';
import { isInstalled, programPath, startCluster } from '@muster/testing/lab';
import { expect, vi } from 'vitest';
import { stringify } from 'yaml';
import { muster, spawnMuster } from '../../../apps/e2e/src/support/muster.ts';

export type Product = Awaited<ReturnType<typeof startProduct>>;

/** What the examples are held against: `muster dev`, what it really sends, and a cluster if there can be one. */
export async function startProduct() {
  const starting = isInstalled('kubernetes') ? startKubernetes() : undefined;
  const folder = tempDir();
  await spawnMuster(['dev', '--port', '0', '--data-dir', folder]).waitForLine('Muster is ready');
  const endpoints = JSON.parse(readFileSync(join(folder, 'endpoints.json'), 'utf8'));
  const env = { MUSTER_URL: endpoints.gateway, MUSTER_NATS_URL: endpoints.nats };
  return {
    endpoints,
    env,
    openApi: await (await fetch(`${endpoints.gateway}/openapi.json`)).json(),
    samples: await gatherSamples(env),
    cluster: await starting,
    /** Rejects if the program fails. Without its toolset, which CI always has, it does nothing. */
    async run(toolset, program: string, args: readonly string[]) {
      if (isInstalled(toolset)) await promisify(execFile)(programPath(program), args, { maxBuffer: 2 ** 24 });
    },
  };
}

async function startKubernetes() {
  const cluster = await startCluster(testContext().scope);
  await cluster.kubectl(['apply', '-f', '-'], { input: (await muster(['kubernetes', 'crds'])).stdout });
  return cluster;
}

const until = (holds: () => unknown) => vi.waitUntil(holds, { timeout: 60_000 });

/** Breaks a workload under a policy and a Webhook, and keeps the JSON that comes of it. */
async function gatherSamples(env): Promise<object[]> {
  const receiver = await startHttpServer();
  const run = async (line: string, input?: string): Promise<string> => {
    const { code, stdout, stderr } = await muster([...line.split(' '), '-n', 'samples'], { env, input });
    expect(code, stderr).toBe(0);
    return stdout;
  };
  const specs = {
    Workload: { service: 'web' },
    Webhook: { url: receiver.url, events: { types: ['health'] } },
    RemediationPolicy: {
      selector: { matchLabels: { app: 'web' } },
      unhealthyConditions: [{ type: 'Live', status: 'False', timeout: '0s' }],
      steps: [{ webhook: { name: 'web' } }],
    },
  };
  const metadata = { name: 'web', labels: { app: 'web' } };
  const items = Object.entries(specs).map(([kind, spec]) => ({ apiVersion: 'muster.dev/v1', kind, metadata, spec }));
  await run('apply -f -', stringify({ items }));

  const get = async (path: string) => (await fetch(`${env.MUSTER_URL}/v1/${path}`)).json();
  await until(async () => (await get('namespaces/samples/webhooks/web')).status.delivery?.state === 'ok');
  await run('check fail web up --role liveness');
  const posted = () => receiver.requests.map(({ body }) => JSON.parse(body));
  const hasCome = (type: string): boolean => posted().some((body) => body.type === `dev.muster.${type}`);
  await until(() => hasCome('health.changed') && hasCome('repair.requested'));
  const plan = JSON.parse(await run('plan --live -o json'));
  return [...posted(), plan, await get('health?state=a&state=b'), ...(await get('health')).items];
}

/** The gateway must have the route, with these parameters. */
export function checkRoute({ openApi }: Product, method: string, address: string): void {
  const url = new URL(address.replace(/\{\w+\}/g, 'name'), 'http://gateway');
  const [, operations = {}] =
    Object.entries(openApi.paths).find(([path]) =>
      new RegExp(`^${path.replace(/\{\w+\}/g, '[^/]+')}$`).test(url.pathname),
    ) ?? [];
  const operation = operations[method.toLowerCase()];
  expect(operation, `the gateway serves ${method} ${url.pathname}`).toBeDefined();
  const known = (operation.parameters ?? []).map(({ name }) => name);
  for (const name of url.searchParams.keys()) expect(known).toContain(name);
}

export function fileWith(name: string, text: string): string {
  const path = join(tempDir(), name);
  writeFileSync(path, text);
  return path;
}
