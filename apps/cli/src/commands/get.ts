import { MusterError } from '@muster/contracts/core';
import { examples } from '@muster/platform/command';
import { limitHeap } from '@muster/platform/runtime/heap';
import type { Command } from 'commander';
import { addGatewayFlags, addScopeFlags } from '../connect.ts';
import { meshFlag, nameFlag, outputFlag, selectorFlag, stateFlag } from '../flags.ts';
import { allListings } from '../listings/listing.ts';
import { LIST_FORMATS, show, showChanges, type ShowFlags } from '../listings/show.ts';
import { kindsHelp, readTargets, targetsArgument } from '../listings/targets.ts';

export function define(command: Command): void {
  command
    .description("List resources, each workload's health, or each service's totals.")
    .usage('KIND [NAME...] | KIND/NAME... [options]')
    .addArgument(targetsArgument(allListings))
    .action(get);
  addScopeFlags(command)
    .addOption(selectorFlag())
    .addOption(nameFlag('--service <name>', "only this service's workloads"))
    .addOption(nameFlag('--agent <name>', 'only workloads that this agent reports for'))
    .addOption(stateFlag('only workloads in these states, as in unready,dead'))
    .addOption(meshFlag('only workloads in this mesh'))
    .addOption(outputFlag(LIST_FORMATS))
    .option('-w, --watch', 'go on to print each change')
    .addHelpText('after', kindsHelp(allListings));
  examples(addGatewayFlags(command), {
    'The workloads of all namespaces': 'muster get workloads -A',
    'What is failing': 'muster get health --state unready,dead,unknown',
    'How many instances of each service get traffic': 'muster get services',
    'One group, to edit and apply again': 'muster get workloadgroup/web -o yaml',
  });
}

async function get(words: readonly string[], flags: ShowFlags & { watch?: boolean }): Promise<void> {
  const targets = readTargets(words, allListings);
  limitHeap('smallest');
  if (flags.watch !== true) return show(targets, flags);
  const [target, another] = targets;
  if (target === undefined || another !== undefined) throw new MusterError('usage', '--watch follows one kind');
  return showChanges(target, flags);
}
