// What starting a Maintenance and a Silence have in common: both select workloads for a time.
import { API_VERSION, kinds, Maintenance, type HealthEvent, type Kind } from '@muster/contracts';
import { foldService, formatTime, MusterError } from '@muster/contracts/core';
import { selectedAmong } from '@muster/domain/health';
import type { Client, ObjectName } from '@muster/sdk/client';
import { Option, type Command } from 'commander';
import { addNamespaceFlag, connect, namespaceOf, writeOptionsOf, type ClientFlags } from './connect.ts';
import { nameFlag, selectorFlag } from './flags.ts';
import { selectionOf } from './listings/columns.ts';
import { workloadNamed } from './listings/targets.ts';
import { endOf, planMaintenances, type Planned, type Selection } from './maintenance-plan.ts';
import { complain, count, tell } from './output/print.ts';
import { parseFuture } from './times.ts';
import { attemptEach, printOutcome } from './writes.ts';

export type StartFlags = ClientFlags &
  Selection &
  Readonly<Partial<Record<'for' | 'until' | 'reason' | 'at' | 'minAvailable' | 'deadline', string>>>;

export const addSelectionFlags = (command: Command): Command =>
  addNamespaceFlag(command)
    .addOption(selectorFlag())
    .addOption(nameFlag('--service <name>', "select this service's workloads"))
    .addOption(nameFlag('--agent <name>', 'select those that this agent reports for'));

export const addStartFlags = (command: Command): Command =>
  addSelectionFlags(command)
    .argument('[workloads...]', 'select these workloads')
    .addOption(nameFlag('--for <duration>', 'how long it lasts (default: 1h)').conflicts('until'))
    .addOption(new Option('--until <time>', 'when it ends, as in 18:30 or 2030-01-05T10:00:00Z'))
    .option('--reason <text>', 'why, for people')
    .addOption(nameFlag('--name <name>', 'its name, in place of one made from what it selects'));

export function planOf(
  words: readonly string[],
  flags: ClientFlags & Selection,
): { namespace: string; plans: Planned[] } {
  const workloads = words.map((word) => workloadNamed(word, flags));
  const [namespace = namespaceOf(flags), another] = new Set(workloads.map((workload) => workload.namespace));
  if (another !== undefined)
    throw new MusterError('usage', 'the workloads are in several namespaces; give each by itself');
  const names = workloads.map(({ name }) => name);
  const plans = planMaintenances(names, flags);
  if (plans.length === 0) throw new MusterError('usage', 'say which: give names, -l, --service or --agent');
  return { namespace, plans };
}

/** Returns those that it has started. */
export async function start(kind: Kind, words: readonly string[], flags: StartFlags): Promise<ObjectName[]> {
  const client = connect(flags);
  const options = writeOptionsOf(flags);
  const { namespace, plans } = planOf(words, flags);
  const now = Date.now();
  const startAt = flags.at === undefined ? undefined : parseFuture('--at', flags.at, now);
  const until = formatTime(endOf(flags, now, startAt));
  const from = startAt === undefined ? undefined : formatTime(startAt);

  const running = (await client.list(kind, { namespace })).filter(
    ({ spec }) => typeof spec.until !== 'string' || Date.parse(spec.until) > now,
  );
  const byName = new Map(running.map((each) => [each.metadata.name, each]));
  const starts = plans.map((plan) => {
    const current = byName.get(plan.name);
    // Replacing it would put its workloads back into traffic, unasked.
    if (current !== undefined && selectionOf(current) !== selectionOf(plan)) {
      const cause = `the ${kind.name} ${namespace}/${plan.name} already selects ${selectionOf(current)}`;
      throw new MusterError('conflict', `${cause}; end it first, or choose another --name`);
    }
    const metadata = { ...current?.metadata, namespace, name: plan.name, resourceVersion: undefined };
    if (from !== undefined && current?.status.started)
      throw new MusterError(
        'conflict',
        `the ${kind.name} ${namespace}/${plan.name} is running; choose another --name for a later one`,
      );
    const [reason, minAvailable, deadline] = (['reason', 'minAvailable', 'deadline'] as const).map(
      (name) => flags[name] ?? current?.spec[name],
    );
    const spec = { ...plan.spec, reason, from, until, minAvailable, deadline };
    return { plan, isRunning: current !== undefined, metadata, spec };
  });

  const warns = kind === kinds.Maintenance && flags.minAvailable === undefined;
  const taken = new Map<string, HealthEvent>();
  const started: ObjectName[] = [];
  const attempts = attemptEach(starts, async ({ plan, metadata, spec }) => {
    const selected = await selectedBy(client, namespace, plan, flags);
    await client.apply(kind, metadata, { apiVersion: API_VERSION, kind: kind.name, metadata, spec }, options);
    return selected;
  });
  for await (const attempt of attempts) {
    if ('error' in attempt) {
      complain(attempt.error.message);
      continue;
    }
    const { item, result: selected } = attempt;
    const verb = item.isRunning ? 'updated' : from === undefined ? 'started' : 'scheduled';
    printOutcome(
      kind,
      item.metadata,
      `${verb}: ${count(selected.size, 'workload')}${from ? ` from ${from}` : ''} until ${until}`,
      flags,
    );
    started.push(item.metadata);
    for (const [name, event] of selected) taken.set(name, event);
    const missed = item.plan.spec.workloads?.filter((name) => !selected.has(name)) ?? [];
    if (missed.length > 0 || selected.size === 0) {
      tell(`warning: no workload in namespace ${namespace} matches ${missed.join(',') || selectionOf(item.plan)} yet`);
    }
  }
  const emptied = warns ? await emptiedBy(client, namespace, [...taken.values()]) : [];
  if (emptied.length > 0)
    tell(`warning: this leaves no instance of ${emptied.join(', ')}; --min-available 1 would refuse that`);
  return started;
}

/** The workloads that it selects now, by name, so that a slip of the fingers shows before a host is shut down. */
async function selectedBy(
  client: Client,
  namespace: string,
  { spec }: Planned,
  flags: Selection,
): Promise<Map<string, HealthEvent>> {
  const { workloads, service, agent } = spec;
  const workload = workloads?.length === 1 ? workloads[0] : undefined;
  const events = await client.health({ namespace, workload, service, agent, labelSelector: flags.selector });
  const selected = selectedAmong(events, Maintenance.create({ metadata: { namespace }, spec }));
  return new Map(selected.map((event) => [event.workload, event]));
}

/** The services that have traffic on none but these workloads, as they were before. */
async function emptiedBy(client: Client, namespace: string, taken: readonly HealthEvent[]): Promise<string[]> {
  const names = new Set(taken.map(({ workload }) => workload));
  const services = new Set(
    taken.filter((event) => event.routable && event.weight > 0).map(({ service }) => foldService(service)),
  );
  const emptied: string[] = [];
  for await (const attempt of attemptEach([...services].sort(), (service) => client.health({ namespace, service }))) {
    const isLeft = (event: HealthEvent): boolean => event.routable && event.weight > 0 && !names.has(event.workload);
    if ('result' in attempt && !attempt.result.some(isLeft)) emptied.push(attempt.item);
  }
  return emptied;
}
