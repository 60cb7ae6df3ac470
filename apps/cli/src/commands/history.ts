import { MusterError } from '@muster/contracts/core';
import { examples } from '@muster/platform/command';
import type { Command } from 'commander';
import { addGatewayFlags, addNamespaceFlag, connect, namespaceOf, type ClientFlags } from '../connect.ts';
import { nameFlag, outputFlag, sinceFlag, untilFlag } from '../flags.ts';
import { historyTable } from '../listings/history.ts';
import { workloadNamed } from '../listings/targets.ts';
import { printPage, TIME } from '../output/pages.ts';
import { print, printData, tell } from '../output/print.ts';
import { field } from '../output/table.ts';
import { describeInterval, intervalOf, queryOf, type IntervalFlags } from '../times.ts';

type HistoryFlags = ClientFlags & IntervalFlags & Readonly<{ output?: string; service?: string }>;

export function define(command: Command): void {
  command
    .description(
      "Show a namespace's or a service's health, repairs, maintenances and incidents in one timeline, or a workload's last 256 changes. Those of a removed workload are kept for a day.",
    )
    .argument('[workload]', 'NAME, or NAMESPACE/NAME')
    .addOption(nameFlag('--service <name>', 'only this service'))
    .addOption(sinceFlag('from this time, in place of a day ago'))
    .addOption(untilFlag())
    .addOption(outputFlag(['wide', 'json', 'yaml']))
    .action((word: string | undefined, flags: HistoryFlags) =>
      word === undefined ? timeline(flags) : ofWorkload(word, flags),
    );
  examples(addGatewayFlags(addNamespaceFlag(command)), {
    'What happened to a service last night': 'muster history --service web --since 23:00 --until 06:00',
    'All of a namespace': 'muster history -n shop --since 8h',
    'What happened to a workload': 'muster history web-1',
    'The whole events': 'muster history web-1 -n shop -o json',
  });
}

async function timeline(flags: HistoryFlags): Promise<void> {
  const { service, output } = flags;
  const interval = intervalOf(flags, '24h', Date.now());
  const columns = [
    TIME,
    field('TYPE', 'type'),
    field('SERVICE', 'service', { wide: service !== undefined }),
    field('NAME', 'name'),
    field('STATE', 'state', { coloured: true }),
    field('MESSAGE', 'message', { prose: true }),
  ];
  const page = await connect(flags).timeline(namespaceOf(flags), { ...queryOf(interval), service });
  const ifEmpty = `Nothing is recorded of ${service === undefined ? 'the namespace ' : `the service ${service} in `}${namespaceOf(flags)}.`;
  await printPage(page, interval, { output, columns, ifEmpty });
}

async function ofWorkload(word: string, flags: HistoryFlags): Promise<void> {
  const { output, service, since, until } = flags;
  if (service !== undefined) throw new MusterError('usage', 'give a workload or --service, not both');
  const workload = workloadNamed(word, flags);
  const interval = intervalOf(flags, '1970-01-01T00:00Z', Date.now());
  const { from, to = Infinity } = interval;
  const items = (await connect(flags).history(workload)).filter(
    ({ time }) => Date.parse(time) >= from && Date.parse(time) <= to,
  );
  if ((since ?? until) !== undefined) tell(describeInterval(interval).replace('Times are', 'Those times are'));
  if (output === 'json' || output === 'yaml') await printData(output, { items });
  else if (items.length === 0) tell(`No changes of ${workload.namespace}/${workload.name} are recorded.`);
  else print(historyTable(items, { wide: output === 'wide' }));
}
