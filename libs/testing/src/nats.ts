import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { startNatsServer, type NatsServer } from '@muster/platform/nats-server';
import { onCleanup, tempDir } from './cleanup.ts';
import { reservePort } from './lab/index.ts';
import { untilSuspended } from './processes.ts';

export interface TestNats {
  readonly url: string;
  readonly port: number;
  readonly dataDir: string;
  /** Changes with each restart. */
  readonly pid: number;
  stop(): Promise<void>;
  kill(): Promise<void>;
  /** Stops the server if it runs, and starts it on the same port; with `wipe`, on an empty store. */
  restart(options?: { wipe?: boolean }): Promise<void>;
  /** Suspends the server: its connections stay open and nothing is answered. */
  freeze(): Promise<void>;
  thaw(): void;
}

/** The server that the global set-up found. */
export function natsBinary(): string {
  const binary = process.env.TEST_NATS_SERVER;
  if (binary === undefined) throw new Error("The global set-up has not run. Start vitest in the repository's root.");
  return binary;
}

/**
 * A real server with JetStream on a free port, removed with its data when the test or file ends. It runs in a
 * container if TEST_NATS_IMAGE names an image. With TEST_NATS_SIMULATED it is the simulator's, inside this process.
 */
export async function startNats(configFile?: string): Promise<TestNats> {
  const dataDir = join(tempDir(), 'nats');
  const port = await reservePort();
  const isSimulated = Boolean(process.env.TEST_NATS_SIMULATED);
  async function start(): Promise<Omit<NatsServer, 'log'>> {
    if (isSimulated) return (await import('./simulated-nats/listen.ts')).listenAsNats({ dataDir, port });
    const image = process.env.TEST_NATS_IMAGE;
    if (!image) return startNatsServer({ binary: natsBinary(), dataDir, port, sync: 'default', configFile });
    const { startNatsContainer } = await import('./nats-container.ts');
    return startNatsContainer(image, { dataDir, port, configFile });
  }
  let server = await start();

  async function kill(): Promise<void> {
    server.signal('SIGKILL');
    await server.exited;
  }
  onCleanup(kill);

  return {
    url: server.url,
    port,
    dataDir,
    get pid() {
      return server.pid;
    },
    stop: () => server.stop(),
    kill,
    async restart({ wipe = false } = {}) {
      await server.stop();
      if (wipe) await rm(dataDir, { recursive: true, force: true });
      server = await start();
    },
    freeze() {
      server.signal('SIGSTOP');
      return isSimulated ? Promise.resolve() : untilSuspended(server.pid);
    },
    thaw: () => server.signal('SIGCONT'),
  };
}
