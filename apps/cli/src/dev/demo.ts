import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { healthEvents, kinds, type Incident, type Remediation } from '@muster/contracts';
import { formatProblem, readManifests } from '@muster/domain/manifests';
import { describeStep } from '@muster/domain/remediation';
import { clean } from '@muster/platform/command';
import { Bus } from '@muster/platform/nats';
import type { Context } from '@muster/platform/runtime';
import { applyResource, Store } from '@muster/platform/store';
import { paint } from '../output/colour.ts';
import { eventLines } from '../output/event-line.ts';
import { print } from '../output/print.ts';
import { agentFile, MANIFESTS, SERVICE_POLICIES, WORKLOADS, type DemoWorkload } from './demo-fleet.ts';
import { DemoProcesses } from './demo-processes.ts';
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
  const store = new Store(bus);
  const showEvents = followEvents(store);
  const events = store.table(healthEvents);
  const areAllUp = (): boolean => [...events.values()].filter(({ routable }) => routable).length === WORKLOADS.length;
  store.start();
  const processes = new DemoProcesses(context);
  await mkdir(folder, { recursive: true });

  const starts = new Map<string, Promise<DemoWorkload & { port: number }>>();
  for (const workload of WORKLOADS) {
    const start = Promise.resolve(starts.get(workload.needs ?? '')).then(() => processes.startServer(workload));
    starts.set(
      workload.name,
      start.then((port) => ({ ...workload, port })),
    );
  }
  const [workloads, restart] = await Promise.all([
    Promise.all(starts.values()),
    processes.serveRestarts(),
    applyManifests(bus, join(folder, 'manifests.yaml'), MANIFESTS),
  ]);
  for (const agent of new Set(WORKLOADS.map(({ agent }) => agent))) {
    const config = join(folder, `${agent}.yaml`);
    await writeFile(config, agentFile(agent, workloads, restart));
    processes.startAgent(agent, ['--config', config, '--data-dir', join(folder, agent), '--nats-url', natsUrl]);
  }

  void events.changes
    .until(areAllUp, context.scope.signal)
    .then((areUp) => (areUp ? applyManifests(bus, join(folder, 'services.yaml'), SERVICE_POLICIES) : undefined))
    .catch(context.exit);

  return {
    cast: workloads.map(({ name, port, agent, habit, needs }) => [
      name,
      `http://${LOOPBACK}:${port}  agent ${agent}${habit ? `  ${habit} now and then` : ''}${needs ? `  needs ${needs}` : ''}`,
    ]),
    pidOf: (name) => processes.pidOf(name),
    showEvents,
  };
}

async function applyManifests(bus: Bus, file: string, text: string): Promise<void> {
  await writeFile(file, text);
  const { manifests, errors } = readManifests(Buffer.from(text), { file, namespace: 'default' });
  if (errors.length > 0) throw new Error(errors.map(formatProblem).join('\n'));
  await bus.whenConnected(bus.context.scope.signal);
  for (const { kind, resource } of manifests) await applyResource(bus, kind, resource);
}

/** What is new about a repair, if that is its first step or its end. */
function repairNews({ metadata, spec, status }: Remediation, previous: Remediation | undefined): string | undefined {
  if (status.outcome !== (previous?.status.outcome ?? '')) {
    return `The repair ${metadata.name} has ended: ${status.outcome} (${status.message}).`;
  }
  const [step] = spec.steps;
  if (!step || status.steps.length === 0 || (previous?.status.steps.length ?? 0) > 0) return undefined;
  return `The policy ${spec.policy} repairs ${spec.workload} with the ${describeStep(step)}: ${spec.message}.`;
}

function incidentNews({ metadata, status }: Incident, previous: Incident | undefined): string | undefined {
  if (status.state === 'resolved') return `The incident ${metadata.name} is resolved.`;
  const affected = status.affected.map(({ service }) => ` Down with it: ${service}.`).join('');
  return previous ? undefined : `The incident ${metadata.name} pages once: ${status.summary}.${affected}`;
}

/** Holds lines back until the returned function is called, so that none comes before the banner. */
function followEvents(store: Store): () => void {
  const { scope } = store.bus.context;
  const lineOf = eventLines();
  let held: string[] | undefined = [];
  const show = (line: string): void => (held ? void held.push(line) : print(line));
  store.table(healthEvents).changes.on(scope, ({ previous, current, final }) => {
    const event = current ?? final;
    // A change that the line does not show would look like the same event twice.
    if (event && (event.state !== previous?.state || event.reason !== previous.reason)) show(lineOf(event));
  });
  const repairs = store.table(kinds.Remediation);
  repairs.changes.on(scope, ({ previous, current }) => {
    const news = current && repairs.watch.synced ? repairNews(current, previous) : undefined;
    if (news !== undefined) show(paint('cyan', clean(news)));
  });
  const incidents = store.table(kinds.Incident);
  incidents.changes.on(scope, ({ previous, current }) => {
    const news = current && incidents.watch.synced ? incidentNews(current, previous) : undefined;
    if (news !== undefined) show(paint('cyan', clean(news)));
  });
  return () => {
    print(held ?? []);
    held = undefined;
  };
}
