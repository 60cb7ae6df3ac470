import { setTimeout as sleep } from 'node:timers/promises';
import type { RepairBrake } from '@muster/contracts';
import { hasCode, MusterError, SECOND } from '@muster/contracts/core';
import { clean, examples } from '@muster/platform/command';
import type { ReleaseEffect, RepairsOverview } from '@muster/sdk/client';
import type { Command } from 'commander';
import { addGatewayFlags, addNamespaceFlag, connect, type ClientFlags } from '../connect.ts';
import { outputFlag } from '../flags.ts';
import { REPAIR_PROGRESS_COLUMNS } from '../listings/repairs.ts';
import { workloadNamed } from '../listings/targets.ts';
import { paint } from '../output/colour.ts';
import { indent } from '../output/outline.ts';
import { count, print, printData, tell } from '../output/print.ts';
import { ageField, field, TextTable, type Column } from '../output/table.ts';
import { age } from '../output/values.ts';

const MOST_NAMED = 10;
/** After a restore, the services take a moment to read the store and to lead again. */
const PATIENCE = { ms: 10 * SECOND, pauseMs: 250 };

export function define(command: Command): void {
  command
    .description(
      'Pause or resume all repairs of the fleet, release a mass silence, retry a workload, or see how they stand.',
    )
    .helpCommand(false);
  examples(command, { 'Stop all repairs': 'muster repairs pause --reason "network work"' });

  const pausing = command
    .command('pause')
    .summary('stop all repairs')
    .description('Start no repair and send no step until "muster repairs resume". A command that is running goes on.')
    .option('--reason <text>', 'why, for whoever wonders')
    .action(pause);
  examples(addGatewayFlags(pausing), { 'With a reason': 'muster repairs pause --reason "network work"' });

  const resuming = command
    .command('resume')
    .summary('end a pause')
    .description('End a pause. Repairs that are due start at once. Agents that fell silent together stay held.')
    .action(resume);
  examples(addGatewayFlags(resuming), {
    'See what is held, then resume': 'muster repairs status; muster repairs resume',
  });

  const releasing = command
    .command('release')
    .summary('take agents that fell silent together for lost')
    .description(
      'Say which workloads of the agents that a mass silence holds would be repaired or deleted. With --yes, let that happen.',
    )
    .option('--yes', 'release them')
    .action(release);
  examples(addGatewayFlags(releasing), {
    'See what it would set off': 'muster repairs release',
    'The hosts really are gone': 'muster repairs release --yes',
  });

  const retrying = command
    .command('retry')
    .summary("clear a workload's attempts")
    .description(
      'Clear the attempts that policies have made on a workload. If it is still due, a repair starts at once.',
    )
    .argument('<workload>', 'NAME, or NAMESPACE/NAME')
    .action(retry);
  examples(addGatewayFlags(addNamespaceFlag(retrying)), { 'After mending the cause': 'muster repairs retry web-1' });

  const showing = command
    .command('status')
    .summary('show active repairs, and what holds others back')
    .description('Show the brake, agents held by a mass silence, active repairs, and policies that cannot repair.')
    .addOption(outputFlag(['json', 'yaml']))
    .action(status);
  examples(addGatewayFlags(showing), { 'For a script': 'muster repairs status -o json' });
}

function describeBrake({ paused, since, by, byDescription, reason }: RepairBrake): string {
  if (!paused) return 'Repairs are not paused.';
  const why = reason === '' ? '' : ` (${reason})`;
  const facts = clean(`by ${by}${byDescription && ` (${byDescription})`}, ${age(since, Date.now())} ago${why}`);
  return `Repairs are ${paint('red', 'paused')} ${facts}. "muster repairs resume" ends that.`;
}

async function pause(flags: ClientFlags & { reason?: string }): Promise<void> {
  await connect(flags).pauseRepairs(flags.reason);
  print('Repairs are paused until "muster repairs resume".');
}

/** Asks again while the gateway answers that Muster is unavailable. */
async function patiently<T>(ask: () => Promise<T>, limit = AbortSignal.timeout(PATIENCE.ms)): Promise<T> {
  try {
    return await ask();
  } catch (error) {
    if (!hasCode(error, 'unavailable') || error.cause !== undefined || limit.aborted) throw error;
    await sleep(PATIENCE.pauseMs);
    return patiently(ask, limit);
  }
}

async function resume(flags: ClientFlags): Promise<void> {
  const client = connect(flags);
  await patiently(() => client.resumeRepairs());
  print('Repairs are resumed.');
  const { length } = (await patiently(() => client.repairs())).heldAgents;
  if (length > 0) tell(`A mass silence still holds ${count(length, 'agent')}; see "muster repairs release".`);
}

async function retry(word: string, flags: ClientFlags): Promise<void> {
  const workload = workloadNamed(word, flags);
  const { count: policies } = await connect(flags).retryRepairs(workload);
  const title = clean(`${workload.namespace}/${workload.name}`);
  print(policies > 0 ? `The attempts on ${title} are cleared.` : `No policy has counted an attempt on ${title}.`);
}

function effectLines({ namespace, workloads, message }: ReleaseEffect): string[] {
  const more = workloads.length > MOST_NAMED ? ` and ${workloads.length - MOST_NAMED} more` : '';
  const names = workloads.slice(0, MOST_NAMED).join(', ') + more;
  return [clean(`${count(workloads.length, 'workload')} in ${namespace}: ${message}`), ...indent([names])];
}

async function release(flags: ClientFlags & { yes?: boolean }): Promise<void> {
  const client = connect(flags);
  const isMeant = flags.yes === true;
  const { agents, effects } = await (isMeant ? client.releaseAgents() : client.planRelease());
  if (agents.length === 0) return print('No agent is held by a mass silence.');
  const held = count(agents.length, 'silent agent');
  const title = isMeant ? `Released ${held}, which sets off:` : `Releasing ${held} would set off:`;
  print([title, ...indent(effects.flatMap(effectLines))]);
  if (!isMeant) throw new MusterError('conflict', 'nothing was released; if the hosts really are gone, add --yes');
}

const section = (title: string, columns: readonly Column[], items: readonly object[]): string[] =>
  items.length === 0 ? [] : ['', title, ...indent(new TextTable(columns).render(items))];

function overviewLines({ brake, heldAgents, active, blocked }: RepairsOverview): string[] {
  const namespace = field('NAMESPACE', 'namespace');
  return [
    describeBrake(brake) + (active.length === 0 ? ' None is under way.' : ''),
    ...section(
      'Under way:',
      [
        field('NAMESPACE', 'metadata.namespace'),
        field('NAME', 'metadata.name'),
        ...REPAIR_PROGRESS_COLUMNS,
        ageField('AGE', 'metadata.creationTimestamp'),
      ],
      active,
    ),
    ...section(
      'Policies that hold repairs back:',
      [
        namespace,
        field('POLICY', 'policy'),
        field('REASON', 'reason'),
        ageField('FOR', 'since'),
        field('MESSAGE', 'message', { prose: true }),
      ],
      blocked,
    ),
    ...section(
      'These agents fell silent together. Their cleanup and repairs wait until they return or "muster repairs release":',
      [namespace, field('AGENT', 'name'), ageField('FOR', 'since')],
      heldAgents,
    ),
  ];
}

async function status(flags: ClientFlags & { output?: string }): Promise<void> {
  const overview = await connect(flags).repairs();
  if (flags.output !== undefined) return printData(flags.output, overview);
  print(overviewLines(overview));
}
