import { examples } from '@muster/platform/command';
import type { Command } from 'commander';
import { addGatewayFlags, addNamespaceFlag, connect, type ClientFlags } from '../connect.ts';
import { outputFlag } from '../flags.ts';
import { historyTable } from '../listings/history.ts';
import { workloadNamed } from '../listings/targets.ts';
import { print, printData, tell } from '../output/print.ts';

export function define(command: Command): void {
  command
    .description("Show a workload's last 256 changes, oldest first. Those of a removed workload are kept for a day.")
    .argument('<workload>', 'NAME, or NAMESPACE/NAME')
    .addOption(outputFlag(['wide', 'json', 'yaml']))
    .action(history);
  examples(addGatewayFlags(addNamespaceFlag(command)), {
    'What happened to a workload': 'muster history web-1',
    'The whole events': 'muster history web-1 -n shop -o json',
  });
}

async function history(word: string, flags: ClientFlags & { output?: string }): Promise<void> {
  const { output } = flags;
  const workload = workloadNamed(word, flags);
  const items = await connect(flags).history(workload);
  if (output === 'json' || output === 'yaml') await printData(output, { items });
  else if (items.length === 0) tell(`No changes of ${workload.namespace}/${workload.name} are recorded.`);
  else print(historyTable(items, { wide: output === 'wide' }));
}
