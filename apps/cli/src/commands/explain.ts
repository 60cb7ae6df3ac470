import type { Command } from 'commander';
import type { Cause } from '@muster/model';
import { addGatewayFlags, addNamespaceFlag, connect, type ClientFlags } from '../connect.ts';
import { outputFlag } from '../flags.ts';
import { workloadNamed } from '../listings/targets.ts';
import { examples } from '../options.ts';
import { colourOf, paint } from '../output/colour.ts';
import { print, printData } from '../output/print.ts';
import { clean } from '../output/text.ts';

export function define(command: Command): void {
  command
    .description('Say why a workload gets no traffic, and what would change that.')
    .argument('<workload>', "the workload's name")
    .addOption(outputFlag(['json', 'yaml']))
    .action(explain);
  examples(addGatewayFlags(addNamespaceFlag(command)), {
    'Why it gets no traffic': 'muster explain web-1',
    'For a script': 'muster explain web-1 -n shop -o json',
  });
}

function section(title: string, { summary, causes }: { summary: string; causes: readonly Cause[] }): string[] {
  const lines = causes.flatMap(({ message, cure }) => [
    `  - ${clean(message)}`,
    paint('dim', `    ${clean(`To change that, ${cure}.`)}`),
  ]);
  return ['', `${paint('bold', `${title}:`)} ${clean(`it ${summary}.`)}`, ...lines];
}

async function explain(word: string, flags: ClientFlags & { output?: string }): Promise<void> {
  const explanation = await connect(flags).explain(workloadNamed(word, flags));
  if (flags.output !== undefined) return printData(flags.output, explanation);
  const { namespace, workload, state, traffic } = explanation;
  print([
    `${clean(`${namespace}/${workload}`)} is ${paint(colourOf(state), clean(state))}.`,
    ...section('Traffic', traffic),
  ]);
}
