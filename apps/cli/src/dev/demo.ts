import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { applyResource, Bus, Store } from '@muster/bus';
import { healthEvents, type HealthEvent } from '@muster/contracts';
import { formatProblem, readManifests } from '@muster/manifests';
import { MusterError } from '@muster/model';
import { describeExit, spawnTethered, type Exit } from '@muster/processes';
import type { Context } from '@muster/runtime';
import { paint } from '../output/colour.ts';
import { eventLines } from '../output/event-line.ts';
import { agentFile, GROUPS, WORKLOADS, type DemoWorkload } from './demo-fleet.ts';
import { entryFile } from './invocation.ts';
import { LOOPBACK } from './settings.ts';

export interface Demo {
  /** Each workload's name, and a line about it. */
  readonly cast: readonly (readonly [string, string])[];
  /** The process of a workload's server, or of an agent. */
  pidOf(name: string): number;
  /** Prints the events so far, and from then on each as it comes. */
  showEvents(): void;
}

/** Starts real servers and real agents, each a process of its own, and writes their files to `folder`. */
export async function startDemo(context: Context, folder: string, natsUrl: string): Promise<Demo> {
  const bus = Bus.forService(context, { natsUrl });
  const showEvents = followEvents(bus);
  const processes = new DemoProcesses(context);
  await mkdir(folder, { recursive: true });

  const [workloads] = await Promise.all([
    Promise.all(WORKLOADS.map(async (workload) => ({ ...workload, port: await processes.startServer(workload) }))),
    applyGroups(bus, join(folder, 'groups.yaml')),
  ]);
  for (const agent of new Set(WORKLOADS.map(({ agent }) => agent))) {
    const config = join(folder, `${agent}.yaml`);
    await writeFile(config, agentFile(agent, workloads));
    processes.startAgent(agent, ['--config', config, '--data-dir', join(folder, agent), '--nats-url', natsUrl]);
  }

  return {
    cast: workloads.map(({ name, port, agent, isFlaky }) => [
      name,
      `http://${LOOPBACK}:${port}  agent ${agent}${isFlaky ? '  fails now and then' : ''}`,
    ]),
    pidOf: (name) => processes.pids.get(name) ?? NaN,
    showEvents,
  };
}

async function applyGroups(bus: Bus, file: string): Promise<void> {
  await writeFile(file, GROUPS);
  const { manifests, errors } = readManifests(Buffer.from(GROUPS), { file, namespace: 'default' });
  if (errors.length > 0) throw new Error(errors.map(formatProblem).join('\n'));
  await bus.whenConnected(bus.context.lifetime.signal);
  for (const { kind, resource } of manifests) await applyResource(bus, kind, resource);
}

/** Holds events back until the returned function is called, so that none comes before the banner. */
function followEvents(bus: Bus): () => void {
  const lineOf = eventLines();
  const print = (event: HealthEvent): void => void process.stdout.write(`${lineOf(event)}\n`);
  let held: HealthEvent[] | undefined = [];
  const store = new Store(bus);
  store.table(healthEvents).changes.on(bus.context.lifetime, ({ previous, current, final }) => {
    const event = current ?? final;
    // A change that the line does not show would look like the same event twice.
    if (!event || (event.state === previous?.state && event.reason === previous.reason)) return;
    if (held) held.push(event);
    else print(event);
  });
  store.start();
  return () => {
    held?.forEach(print);
    held = undefined;
  };
}

class DemoProcesses {
  readonly pids = new Map<string, number>();

  constructor(private readonly context: Context) {}

  /** Gives the server's port. */
  startServer({ name, isFlaky }: DemoWorkload): Promise<number> {
    const args = [join(dirname(entryFile()), 'demo-server.js'), ...(isFlaky ? ['--flaky'] : [])];
    return new Promise((resolve, reject) => {
      void this.#start('server', name, args, (line) => resolve(Number(line))).then((exit) => {
        reject(new MusterError('unavailable', `the demo's server ${name} ${describeExit(exit)} before it listened`));
      });
    });
  }

  startAgent(name: string, flags: readonly string[]): void {
    void this.#start('agent', name, [
      entryFile(),
      'agent',
      ...flags,
      '--port',
      '0',
      '--log-level',
      this.context.log.level,
    ]);
  }

  #start(role: string, name: string, args: readonly string[], onOutput?: (line: string) => void): Promise<Exit> {
    const { lifetime } = this.context;
    lifetime.signal.throwIfAborted();
    // The user's variables describe the user's own agent.
    const env = Object.fromEntries(Object.entries(process.env).filter(([key]) => !/^(MUSTER|ISTIO_META)_/.test(key)));
    const child = spawnTethered(process.execPath, args, {
      env,
      onLine: (line, stream) => (stream === 'stdout' ? onOutput?.(line) : process.stderr.write(`${line}\n`)),
    });
    this.pids.set(name, child.pid);
    lifetime.defer(() => child.stop());
    return child.exited.then((exit) => {
      if (!lifetime.isOver()) process.stdout.write(`${paint('dim', `The ${role} ${name} ${describeExit(exit)}.`)}\n`);
      return exit;
    });
  }
}
