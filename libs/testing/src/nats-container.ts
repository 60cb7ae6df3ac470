import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { NatsServer, NatsServerOptions } from '@muster/platform/nats-server';
import type { Exit } from '@muster/platform/process';
import { GenericContainer, getContainerRuntimeClient, Wait } from 'testcontainers';

const HOST = '127.0.0.1';
const PORT = 4222;

class NatsContainer extends GenericContainer {
  /** Testcontainers itself would publish the port on every interface. */
  withLoopbackPort(port: number): this {
    this.withExposedPorts(PORT);
    this.hostConfig.PortBindings = { [`${PORT}/tcp`]: [{ HostIp: HOST, HostPort: String(port) }] };
    return this;
  }
}

/** As `startNatsServer`, from an image. The engine must be on this machine, since the folders are mounted. */
export async function startNatsContainer(
  image: string,
  { dataDir, port, configFile }: Pick<NatsServerOptions, 'dataDir' | 'port' | 'configFile'>,
): Promise<Omit<NatsServer, 'log'>> {
  await mkdir(dataDir, { recursive: true });
  const folders = configFile === undefined ? [dataDir] : [dataDir, dirname(configFile)];
  const started = await new NatsContainer(image)
    .withLoopbackPort(port)
    .withCommand(['--store_dir', dataDir, ...(configFile === undefined ? ['--jetstream'] : ['--config', configFile])])
    .withBindMounts(folders.map((folder) => ({ source: folder, target: folder })))
    // So that the test can remove what the server writes.
    .withUser(String(process.getuid?.() ?? 0))
    .withWaitStrategy(Wait.forLogMessage('Server is ready'))
    .start();

  const container = (await getContainerRuntimeClient()).container.getById(started.getId());
  const exited = container.wait().then(async ({ StatusCode }: { StatusCode: number }): Promise<Exit> => {
    await container.remove();
    return { code: StatusCode, signal: null };
  });
  let sent: Promise<unknown> = Promise.resolve();
  function signal(name: NodeJS.Signals): void {
    // In order. The engine refuses a signal for a container that has ended, where a process would ignore it.
    sent = sent.then(() => container.kill({ signal: name })).catch(() => undefined);
  }
  return {
    url: `nats://${HOST}:${port}`,
    port,
    pid: (await container.inspect()).State.Pid,
    exited,
    signal,
    async stop() {
      signal('SIGTERM');
      signal('SIGCONT');
      await exited;
    },
  };
}
