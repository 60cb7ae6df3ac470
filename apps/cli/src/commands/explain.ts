import type { Cause } from '@muster/domain/model';
import { clean, examples } from '@muster/platform/command';
import type { Explanation, PolicyExplanation, RepairBrief, RepairExplanation } from '@muster/sdk/client';
import type { Command } from 'commander';
import { addGatewayFlags, addNamespaceFlag, connect, type ClientFlags } from '../connect.ts';
import { outputFlag } from '../flags.ts';
import { locationLines } from '../listings/locations.ts';
import { workloadNamed } from '../listings/targets.ts';
import { colourOf, paint } from '../output/colour.ts';
import { indent } from '../output/outline.ts';
import { print, printData } from '../output/print.ts';
import { age } from '../output/values.ts';

export function define(command: Command): void {
  command
    .description('Say why a workload gets no traffic or no repair, and what would change that.')
    .argument('<workload>', 'NAME, or NAMESPACE/NAME')
    .addOption(outputFlag(['json', 'yaml']))
    .action(explain);
  examples(addGatewayFlags(addNamespaceFlag(command)), {
    'Why it gets no traffic, or is not repaired': 'muster explain web-1',
    'For a script': 'muster explain web-1 -n shop -o json',
  });
}

const causeLines = (causes: readonly Cause[]): string[] =>
  causes.flatMap(({ message, cure }) => [
    `  - ${clean(message)}`,
    paint('dim', `    ${clean(`To change that, ${cure}.`)}`),
  ]);

function section(title: string, { summary, causes }: { summary: string; causes: readonly Cause[] }): string[] {
  return ['', `${paint('bold', `${title}:`)} ${clean(`it ${summary}.`)}`, ...causeLines(causes)];
}

const rootCauseLines = ({ summary, incident }: NonNullable<Explanation['rootCause']>): string[] => [
  '',
  `${paint('bold', 'Root cause:')} ${clean(summary)}.`,
  ...(incident === ''
    ? []
    : [clean(`  See "muster describe incident ${incident.split('/').reverse().join(' -n ')}".`)]),
];

const exportLines = ({ system, bridge, message, since }: Explanation['exports'][number]): string[] => [
  '',
  `${paint('bold', `${clean(system)}:`)} ${clean(`${bridge} has not been able to keep it current for ${age(since, Date.now())}.`)}`,
  `  - ${clean(message)}`,
];

function policyLines({ name, summary, budget, causes, warnings }: PolicyExplanation): string[] {
  const isBudgetACause = causes.some(({ message }) => message === budget);
  const notes = [...(isBudgetACause ? [] : [`Budget: ${budget}.`]), ...warnings.map((text) => `Warning: ${text}.`)];
  return [clean(`The policy ${name} ${summary}.`), ...indent(notes.map(clean)), ...causeLines(causes)];
}

const activeLines = ({ name, policy, attempt, step, message }: RepairBrief): string[] => [
  `The repair ${name} (policy ${policy}, attempt ${attempt}) ${step === '' ? 'is starting' : `is at step ${step}`}.`,
  ...(message === '' ? [] : [`  ${message}`]),
];

const latestLine = ({ name, ended, outcome, message }: RepairBrief): string =>
  `Its last repair, ${name}, ended ${age(ended, Date.now())} ago: ${outcome} (${message}).`;

function repairDetails({ active, policies, latest }: RepairExplanation): string[] {
  return indent([
    ...(active ? activeLines(active).map(clean) : []),
    ...policies.flatMap(policyLines),
    ...(latest ? [clean(latestLine(latest))] : []),
  ]);
}

async function explain(word: string, flags: ClientFlags & { output?: string }): Promise<void> {
  const explanation = await connect(flags).explain(workloadNamed(word, flags));
  if (flags.output !== undefined) return printData(flags.output, explanation);
  const { namespace, workload, state, traffic, repair, exports, probing, rootCause } = explanation;
  print([
    `${clean(`${namespace}/${workload}`)} is ${paint(colourOf(state), clean(state))}.`,
    ...(rootCause ? rootCauseLines(rootCause) : []),
    ...section('Traffic', traffic),
    ...(probing
      ? [
          '',
          `${paint('bold', 'Locations:')} a check fails when it does from ${probing.quorum}.`,
          ...locationLines(probing),
        ]
      : []),
    ...exports.flatMap(exportLines),
    ...section('Repair', repair),
    ...repairDetails(repair),
  ]);
}
