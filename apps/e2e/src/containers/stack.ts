import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { onCleanup } from '@muster/testing';
import { DockerComposeEnvironment, getContainerRuntimeClient, Wait } from 'testcontainers';

/** Free ports and a project of its own, so that a stack that is already running is left alone. */
const PORTS = Object.fromEntries(
  ['GATEWAY', 'NATS', 'ROUTER', 'DNS', 'CONSUL', 'XDS'].map((name) => [`MUSTER_${name}_PORT`, '0']),
);

/** Every stack has the same images. */
let built;

export async function docker(...args) {
  const { stdout } = await promisify(execFile)('docker', args, {
    env: { ...process.env, ...PORTS },
    maxBuffer: 2 ** 26,
  });
  return stdout.trim();
}

/** Builds the images and starts docker-compose.yml, which is removed with its volumes when the file ends. */
export async function startStack(...overrides) {
  const files = ['docker-compose.yml', ...overrides];
  const project = `muster-test-${randomUUID().slice(0, 8)}`;
  const compose = (...args) =>
    docker('compose', ...files.flatMap((file) => ['--file', file]), '--project-name', project, ...args);
  const environment = new DockerComposeEnvironment('.', files)
    .withProjectName(project)
    .withEnvironment(PORTS)
    .withDefaultWaitStrategy(Wait.forHealthCheck())
    .withStartupTimeout(120_000);

  // A builder without BuildKit would run the shared stage once for each image.
  await (built ??= compose('build', 'credentials').then(() => compose('--profile', '*', 'build')));
  onCleanup(async () => {
    // One at a time: after many have left at once, Docker 20.10 may refuse to remove their network (moby/moby#43286).
    const containers = await compose('--profile', '*', 'ps', '--all', '--quiet');
    for (const id of containers.match(/\S+/g) ?? []) await docker('rm', '--force', '--volumes', id);
    await compose('--profile', '*', 'down', '--volumes', '--timeout', '0');
  });
  let started = await environment.up();

  const container = (service) => started.getContainer(`${service}-1`);
  const engine = (await getContainerRuntimeClient()).container;
  const engineSide = (service) => engine.getById(container(service).getId());

  return {
    compose,
    container,
    up: async () => void (started = await environment.up()),
    down: () => started.down({ removeVolumes: false, timeout: 10_000 }),
    /** Asks anew each time, since a restart changes the port. */
    async addressOf(service, port) {
      const [{ HostIp, HostPort }] = (await engineSide(service).inspect()).NetworkSettings.Ports[port];
      return `${HostIp}:${HostPort}`;
    },
    /** As `docker stats` counts it: without the cached files that the kernel can drop. */
    async megabytesOf(service) {
      const { usage, stats } = (await engineSide(service).stats({ stream: false })).memory_stats;
      return (usage - (stats.total_inactive_file ?? stats.inactive_file)) / 1e6;
    },
    /** What the engine says of each running container. */
    inspect: async () => JSON.parse(await docker('inspect', ...(await compose('ps', '--quiet')).split('\n').sort())),
  };
}
