import type { Command } from 'commander';
import type { HealthEvent } from '@muster/contracts';
import { addGatewayFlags, addScopeFlags, chosenNamespace, connect } from '../connect.ts';
import { nameFlag, outputFlag, selectorFlag, stateFlag } from '../flags.ts';
import { followItems, interruption } from '../follow.ts';
import { health } from '../listings/listing.ts';
import type { TargetFlags } from '../listings/targets.ts';
import { examples } from '../options.ts';
import { eventLines } from '../output/event-line.ts';
import { print, tell, toJsonLine } from '../output/print.ts';

type WatchFlags = TargetFlags & Readonly<{ workload?: string; agent?: string; mesh?: string; output?: string }>;

export function define(command: Command): void {
  command
    .description(
      "Print each workload's state, then every change, a line each. If the gateway restarts, the watch goes on " +
        'where it was.',
    )
    .action(watch);
  addScopeFlags(command, 'only this namespace, in place of all')
    .addOption(selectorFlag())
    .addOption(nameFlag('--service <name>', "only this service's workloads"))
    .addOption(nameFlag('--workload <name>', 'only this workload'))
    .addOption(nameFlag('--agent <name>', 'only those that this agent reports for'))
    .addOption(nameFlag('--mesh <namespace/name>', 'only those in this mesh'))
    .addOption(stateFlag('only these states, as in unready,dead'))
    .addOption(outputFlag(['json']));
  examples(addGatewayFlags(command), {
    'Everything, in all namespaces': 'muster watch',
    'One service': 'muster watch --service web -n shop',
    'Events for a script, one JSON object a line': 'muster watch -o json | jq -r \'.workload + " " + .state\'',
  });
}

async function watch(flags: WatchFlags): Promise<void> {
  const { selector: labelSelector, service, workload, agent, mesh, state } = flags;
  const namespace = flags.allNamespaces === true ? undefined : chosenNamespace(flags);
  const filter = { namespace, labelSelector, service, workload, agent, mesh, state };
  const signals = connect(flags).watch(filter, { signal: interruption() });

  let format: (event: HealthEvent) => string = toJsonLine;
  for await (const step of followItems(health, signals)) {
    if (step.type === 'snapshot') {
      if (flags.output !== 'json') format = eventLines(step.items);
      if (step.items.length === 0) tell('No workloads to show yet. Waiting for changes.');
      print(step.items.map(format));
    } else print(format(step.item));
  }
}
