import { MusterError } from '@muster/contracts/core';
import { fields, formatProblem, readInventory, type Item } from '@muster/domain/manifests';
import { examples } from '@muster/platform/command';
import type { Command } from 'commander';
import { addGatewayFlags, addScopeFlags, connect, namespaceOf, scopeOf, type ClientFlags } from '../connect.ts';
import { checkedFlag, filesFlag, outputFlag, recursiveFlag } from '../flags.ts';
import { manifestReader, readManifestFiles, refuse, type FileFlags } from '../manifest-files.ts';
import { count, print, printData, tell } from '../output/print.ts';
import { planLive } from '../plan/live.ts';
import { planOffline } from '../plan/offline.ts';
import { renderReport, titleOf } from '../plan/render.ts';
import { summaryOf, type Report } from '../plan/report.ts';

type PlanFlags = ClientFlags & Partial<FileFlags> & Readonly<{ now?: string; live?: boolean; output?: string }>;

const NO_PLAN = 'there is no plan';

export function define(command: Command): void {
  command
    .description(
      'Show what remediation policies would repair, and why. It changes nothing. It reads policies with Workloads, or ' +
        'MachineHealthChecks and NodeHealthChecks with Clusters, Machines and Nodes, and needs no gateway unless --live.',
    )
    .addOption(filesFlag('a YAML or JSON file, a folder of them, or - for stdin; repeatable'))
    .addOption(recursiveFlag())
    .addOption(checkedFlag('--now <time>', 'plan for this moment, as in 2026-01-05T10:00:00Z', parseTime))
    .option('--live', 'plan for the running fleet; without -f, for its stored policies')
    .addOption(outputFlag(['json', 'yaml']))
    .action(plan);
  addGatewayFlags(addScopeFlags(command, 'for stored policies, and for manifests that name none, if not "default"'));
  examples(command, {
    'Try a policy on the running fleet': 'muster plan -f policy.yaml --live',
    'See what the stored policies are about to do': 'muster plan --live -A',
    "See what Cluster API's checks would do":
      'kubectl get machinehealthchecks,clusters,machines -o yaml | muster plan -f - -f nodes.yaml',
    "See what OpenShift's checks would do":
      'kubectl get machinehealthchecks,machines,nodes -n openshift-machine-api -o yaml | muster plan -f -',
    'Replay a moment, for a script': 'muster plan -f policy.yaml -f workloads.yaml --now 2026-01-05T10:00:00Z -o json',
  });
}

function parseTime(given: string): number {
  const { data, error } = fields.time.safeParse(given);
  if (error) throw new MusterError('usage', error.issues[0]?.message ?? error.message);
  return Date.parse(data);
}

async function readItems(flags: FileFlags): Promise<Item[]> {
  const files: Item[][] = [];
  await readManifestFiles(flags, NO_PLAN, {
    ...manifestReader,
    read(bytes, source) {
      const inventory = readInventory(bytes, source);
      files.push(inventory.items);
      return inventory;
    },
  });
  return files.flat();
}

function offline(items: readonly Item[], flags: PlanFlags, now: number): readonly Report[] {
  const { reports, warnings, errors } = planOffline(items, namespaceOf(flags), now);
  refuse(errors, NO_PLAN);
  for (const warning of warnings) tell(`warning: ${formatProblem(warning)}`);
  if (items.every((item) => 'policy' in item)) tell('note: the files hold no targets; add some, or add --live');
  return reports;
}

async function live(items: readonly Item[] | undefined, flags: PlanFlags, now: number): Promise<readonly Report[]> {
  const policies = items?.filter((item) => 'policy' in item);
  const others = (items?.length ?? 0) - (policies?.length ?? 0);
  if (others > 0)
    tell(`note: with --live the targets are the fleet's; skipped ${count(others, 'object')} in the files`);
  const scope = scopeOf(flags);
  const reports = await planLive(connect(flags), policies, { scope, now });
  if (reports.length === 0) tell(`There are no policies${scope === undefined ? '' : ` in the namespace ${scope}`}.`);
  return reports;
}

async function plan(flags: PlanFlags): Promise<void> {
  const { filename, output } = flags;
  if (filename === undefined && flags.live !== true) {
    throw new MusterError('usage', 'there is nothing to plan; give files with -f, or --live for the stored policies');
  }
  const items = filename && (await readItems({ ...flags, filename }));
  if (items?.some((item) => 'policy' in item) === false) {
    throw new MusterError(
      'invalid',
      'the files hold no policy; add a RemediationPolicy, MachineHealthCheck or NodeHealthCheck',
    );
  }
  const now = flags.now === undefined ? Date.now() : parseTime(flags.now);
  const reports = items && flags.live !== true ? offline(items, flags, now) : await live(items, flags, now);

  for (const report of reports) for (const warning of report.warnings) tell(`warning: ${titleOf(report)}: ${warning}`);
  if (output !== undefined) return printData(output, { policies: reports.map(summaryOf) });
  print(reports.flatMap((report, index) => [...(index > 0 ? [''] : []), ...renderReport(report, now)]));
}
