import { kinds } from '@muster/contracts';
import { hasCode } from '@muster/contracts/core';
import { clean, examples } from '@muster/platform/command';
import type { ApiObject, Client, Explanation, Staleness } from '@muster/sdk/client';
import type { Command } from 'commander';
import { addGatewayFlags, addScopeFlags, connect } from '../connect.ts';
import { selectorFlag } from '../flags.ts';
import { historyTable } from '../listings/history.ts';
import { incidentLines } from '../listings/incidents.ts';
import { resourceListings } from '../listings/listing.ts';
import { locationLines } from '../listings/locations.ts';
import { outcomeOf, stepLines } from '../listings/repairs.ts';
import {
  fetchTarget,
  kindsHelp,
  nothingFound,
  readTargets,
  targetsArgument,
  type TargetFlags,
} from '../listings/targets.ts';
import { paint } from '../output/colour.ts';
import { indent, outline } from '../output/outline.ts';
import { print, tell } from '../output/print.ts';
import { age, brief } from '../output/values.ts';

const RECENT_CHANGES = 5;

export function define(command: Command): void {
  command
    .description('Show resources in full: their spec, their status and conditions, and what changed lately.')
    .usage('KIND [NAME...] | KIND/NAME... [options]')
    .addArgument(targetsArgument(resourceListings))
    .action(describe);
  addScopeFlags(command).addOption(selectorFlag()).addHelpText('after', kindsHelp(resourceListings));
  examples(addGatewayFlags(command), {
    'Why a workload is not healthy': 'muster describe workload web-1',
    'All groups with a label': 'muster describe workloadgroups -l team=shop',
  });
}

async function describe(words: readonly string[], flags: TargetFlags): Promise<void> {
  const targets = readTargets(words, resourceListings);
  const client = connect(flags);
  let described = 0;
  for (const target of targets) {
    for (const object of (await fetchTarget(client, target, flags)) as ApiObject[]) {
      const gap = described++ === 0 ? [] : [''];
      print([...gap, ...description(object, Date.now()), ...(await recentChanges(client, object))]);
    }
  }
  const listings = targets.filter(({ names }) => names.length === 0).map(({ listing }) => listing);
  if (described === 0 && listings.length > 0) tell(nothingFound(listings, flags));
}

function description(object: ApiObject, now: number): string[] {
  const { kind, metadata, spec, status } = object;
  const { name, namespace = '', uid, creationTimestamp, generation, labels, annotations } = metadata;
  const created = `${brief(creationTimestamp)} (${age(creationTimestamp, now)} ago)`;
  const { state, routable, reason, conditions, stale, probing, ...rest } = status;
  const [staleSince] = ((stale ?? []) as Staleness[]).map(({ since }) => since).sort();
  const fields = { uid, created, generation, labels, annotations, spec };
  const title = paint('bold', clean(`${kind} ${namespace === '' ? '' : `${namespace}/`}${name}`));
  if (kind === kinds.Remediation.name) return [title, ...story(object, created, now)];
  if (kind === kinds.Incident.name) return [title, ...incidentLines(object, now)];
  const locations = probing ? ['locations:', ...locationLines(probing as NonNullable<Explanation['probing']>)] : [];
  return [
    title,
    ...outline({ ...fields, status: { state, staleSince, routable, reason, ...rest }, conditions }, now),
    ...locations,
  ];
}

/** A repair reads best in the order in which it happened: why, each step, and the outcome. */
function story(repair: ApiObject, started: string, now: number): string[] {
  const { workload, service, cluster, policy, attempt, message: why } = repair.spec;
  const { message, ended } = repair.status;
  return [
    ...outline({ workload, service, cluster, policy, attempt, started, why }, now),
    'steps:',
    ...indent(stepLines(repair, now)),
    ...outline({ outcome: outcomeOf(repair), message, ended }, now),
  ];
}

async function recentChanges(client: Client, { kind, metadata }: ApiObject): Promise<string[]> {
  if (kind !== kinds.Workload.name) return [];
  const events = await client
    .history({ namespace: metadata.namespace ?? '', name: metadata.name })
    .catch((error: unknown) => {
      // A workload that has only just been created has no events yet.
      if (hasCode(error, 'not-found')) return [];
      throw error;
    });
  const recent = events.filter(({ uid }) => uid === metadata.uid).slice(-RECENT_CHANGES);
  return recent.length === 0 ? [] : ['recent changes:', ...indent(historyTable(recent))];
}
