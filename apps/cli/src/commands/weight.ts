import { API_VERSION, kinds } from '@muster/contracts';
import { formatTime, hasCode, MusterError } from '@muster/contracts/core';
import { examples } from '@muster/platform/command';
import { wholeNumber } from '@muster/platform/runtime/settings';
import { Option, type Command } from 'commander';
import {
  addGatewayFlags,
  addNamespaceFlag,
  addWriterFlags,
  connect,
  writeOptionsOf,
  type ClientFlags,
} from '../connect.ts';
import { nameFlag } from '../flags.ts';
import { workloadNamed } from '../listings/targets.ts';
import { endOf } from '../maintenance-plan.ts';
import { tell } from '../output/print.ts';
import { printOutcome } from '../writes.ts';

const { WeightOverride, Workload } = kinds;

type WeightFlags = ClientFlags & Readonly<{ for?: string; reset?: boolean }>;

export function define(command: Command): void {
  command
    .description(
      "Replace a workload's weight in every output, whoever owns the workload. The usual weight is 1, and with 0 it gets no traffic.",
    )
    .argument('<workload>', 'NAME, or NAMESPACE/NAME')
    .argument('[weight]', "its share of its service's traffic")
    .addOption(nameFlag('--for <duration>', 'how long it lasts; without it, until --reset'))
    .addOption(new Option('--reset', 'give it its own weight again').conflicts('for'))
    .action(weigh);
  examples(addGatewayFlags(addWriterFlags(addNamespaceFlag(command))), {
    'Five times the traffic of the others, for an hour': 'muster weight web-3 5 --for 1h',
    'Back to its own': 'muster weight web-3 --reset',
  });
}

async function weigh(word: string, given: string | undefined, flags: WeightFlags): Promise<void> {
  if ((given === undefined) !== (flags.reset === true))
    throw new MusterError('usage', 'give either a weight or --reset');
  const [client, options, metadata] = [connect(flags), writeOptionsOf(flags), workloadNamed(word, flags)];
  const weight = given === undefined ? undefined : wholeNumber(0, 2 ** 32 - 1).parse(given);
  const until = flags.for === undefined ? undefined : formatTime(endOf(flags, Date.now()));
  if (weight === undefined) {
    try {
      await client.delete(WeightOverride, metadata, options);
    } catch (error) {
      if (!hasCode(error, 'not-found')) throw error;
      await client.get(Workload, metadata);
    }
    return printOutcome(Workload, metadata, 'has its own weight', flags);
  }

  const { spec } = await client.get(Workload, metadata);
  await client.apply(
    WeightOverride,
    metadata,
    { apiVersion: API_VERSION, kind: WeightOverride.name, metadata, spec: { weight, until } },
    options,
  );
  const all =
    typeof spec.service === 'string'
      ? await client.health({ namespace: metadata.namespace, service: spec.service })
      : [];
  const others = all
    .filter(({ workload, routable }) => routable && workload !== metadata.name)
    .reduce((sum, event) => sum + event.weight, 0);
  const share =
    weight + others > 0 && all.length > 0
      ? `, ${Number(((100 * weight) / (weight + others)).toPrecision(3))}% of its service's traffic`
      : '';
  printOutcome(Workload, metadata, `has the weight ${weight}${share}${until ? `, until ${until}` : ''}`, flags);
  if (weight + others === 0 && all.length > 0) tell('warning: no instance of its service gets traffic now');
}
