import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'node:tls';
import { services } from '@muster/apps/cli';
import { spawnTethered } from '@muster/platform/process';
import { natsBinary, onCleanup, startService, tempDir } from '@muster/testing';
import { reservePorts } from '@muster/testing/lab';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { muster } from './support/muster.ts';

const PEERS = 'localhost,127.0.0.1,::1';

/** The official chart writes its own settings as JSON, with `merge` laid over them and `$include` made a directive. */
function configOf({ merge, jetstream, cluster }, own) {
  const settings = {
    ...own,
    jetstream: { ...own.jetstream, ...jetstream.merge },
    cluster: { ...own.cluster, no_advertise: true, ...cluster.merge },
  };
  return JSON.stringify(settings, null, 2).replace('{', `{\ninclude ${merge['00$include']};`);
}

it("makes a cluster that keeps the store, from the values for NATS's chart and the folder from init", async () => {
  const root = tempDir();
  const [mounted, secrets] = [join(root, 'muster'), join(root, 'secrets')];
  await muster(['init', secrets, '--nats-folder', mounted, '--nats-cluster', PEERS]);
  mkdirSync(join(root, 'nats-config'));
  cpSync(join(secrets, 'nats'), mounted, { recursive: true });

  const { config } = parse(readFileSync('deploy/helm/nats-values.yaml', 'utf8').replaceAll('/etc/muster', mounted));
  const { replicas } = config.cluster;
  const ports = await reservePorts(2 * replicas);
  const [clientPorts, routePorts] = [ports.slice(0, replicas), ports.slice(replicas)];
  const routes = routePorts.map((port) => `nats://127.0.0.1:${port}`);
  for (const [index, port] of clientPorts.entries()) {
    const file = join(root, 'nats-config', `${index}.conf`);
    const own = {
      server_name: `nats-${index}`,
      listen: `127.0.0.1:${port}`,
      jetstream: { store_dir: join(root, `data-${index}`) },
      cluster: { name: 'nats', listen: `127.0.0.1:${routePorts[index]}`, routes },
    };
    writeFileSync(file, configOf(config, own));
    const server = spawnTethered(natsBinary(), ['--config', file], { onLine: () => undefined });
    onCleanup(async () => void (await server.stop(0)));
  }

  const { url } = await startService(await services['health-aggregation'].load(), {
    args: [
      `--replicas=${replicas}`,
      `--nats-url=nats://localhost:${clientPorts[0]}`,
      `--credentials=${secrets}/health-aggregation/credentials.json`,
    ],
  });

  const admin = [`--nats-url=nats://localhost:${clientPorts[0]}`, `--credentials=${secrets}/admin/credentials.json`];
  const doctor = async () => (await muster(['doctor', ...admin, `--url=${url}`])).stdout;
  await expect.poll(doctor).toMatch(/^nats-sync +ok.*^store +ok +kept on 3 servers.*^health-aggregation +ok/ms);

  async function greetingFor(name) {
    const [cert, key, ca] = [`${name}.crt`, `${name}.key`, 'nats/route-ca.crt'].map((file) =>
      readFileSync(join(secrets, file)),
    );
    const socket = connect({ host: '127.0.0.1', port: routePorts[0], cert, key, ca });
    socket.write('PING\r\n');
    for await (const data of socket) return String(data);
    throw new Error('closed');
  }
  expect(await greetingFor('nats/route')).toMatch(/^INFO /);
  for (const name of ['gateway/tls', 'nats/tls'])
    await expect(greetingFor(name)).rejects.toThrow(/alert|ECONNRESET|closed/);
});
