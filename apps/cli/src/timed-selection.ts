// What starting a Maintenance and a Silence have in common: both select workloads for a time.
import { API_VERSION, type Kind } from '@muster/contracts';
import { formatTime, MusterError, parseDuration } from '@muster/contracts/core';
import type { Client } from '@muster/sdk/client';
import { Option, type Command } from 'commander';
import { addNamespaceFlag, connect, namespaceOf, writeOptionsOf, type ClientFlags } from './connect.ts';
import { checkedFlag, nameFlag, selectorFlag } from './flags.ts';
import { selectionOf } from './listings/columns.ts';
import { workloadNamed } from './listings/targets.ts';
import { endOf, planMaintenances, type Planned, type Selection } from './maintenance-plan.ts';
import { complain, count, tell } from './output/print.ts';
import { attemptEach, printOutcome } from './writes.ts';

export type StartFlags = ClientFlags & Selection & Readonly<{ for?: string; until?: string; reason?: string }>;

export const addSelectionFlags = (command: Command): Command =>
  addNamespaceFlag(command)
    .addOption(selectorFlag())
    .addOption(nameFlag('--service <name>', "select this service's workloads"))
    .addOption(nameFlag('--agent <name>', 'select those that this agent reports for'));

export const addStartFlags = (command: Command): Command =>
  addSelectionFlags(command)
    .argument('[workloads...]', 'select these workloads')
    .addOption(checkedFlag('--for <duration>', 'how long it lasts (default: 1h)', parseDuration).conflicts('until'))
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

export async function start(kind: Kind, words: readonly string[], flags: StartFlags): Promise<void> {
  const client = connect(flags);
  const options = writeOptionsOf(flags);
  const { namespace, plans } = planOf(words, flags);
  const now = Date.now();
  const until = formatTime(endOf(flags, now));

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
    const spec = { ...plan.spec, reason: flags.reason ?? current?.spec.reason, until };
    return { plan, isRunning: current !== undefined, metadata, spec };
  });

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
    const outcome = `${item.isRunning ? 'updated' : 'started'}: ${count(selected.size, 'workload')} until ${until}`;
    printOutcome(kind, item.metadata, outcome, flags);
    const missed = item.plan.spec.workloads?.filter((name) => !selected.has(name)) ?? [];
    if (missed.length > 0 || selected.size === 0) {
      tell(`warning: no workload in namespace ${namespace} matches ${missed.join(',') || selectionOf(item.plan)} yet`);
    }
  }
}

/** The names of the workloads that it selects now, so that a slip of the fingers shows before a host is shut down. */
async function selectedBy(
  client: Client,
  namespace: string,
  { spec }: Planned,
  flags: Selection,
): Promise<Set<string>> {
  const { workloads, service, agent } = spec;
  const workload = workloads?.length === 1 ? workloads[0] : undefined;
  const events = await client.health({ namespace, workload, service, agent, labelSelector: flags.selector });
  const names = new Set(events.map((event) => event.workload));
  return workloads ? new Set(workloads.filter((name) => names.has(name))) : names;
}
