import { kinds } from '@muster/contracts';
import { hasCode, MusterError, parseDuration } from '@muster/contracts/core';
import { parseGoal } from '@muster/domain/model';
import { clean, examples } from '@muster/platform/command';
import { waitFor, type Filter } from '@muster/sdk/client';
import type { Command } from 'commander';
import { addGatewayFlags, addScopeFlags, connect, scopeOf, type ClientFlags } from '../connect.ts';
import { checkedFlag, nameFlag, selectorFlag } from '../flags.ts';
import { listingOfKind, services } from '../listings/listing.ts';
import { readTargets } from '../listings/targets.ts';
import { complain, print } from '../output/print.ts';
import { ProgressLine } from '../output/progress.ts';

type WaitFlags = ClientFlags & Readonly<{ for: string; timeout: string; selector?: string; agent?: string }>;

export function define(command: Command): void {
  command
    .description(
      'Wait until workloads have a state, or enough are routable. On a timeout it exits with 1, and says what is missing.',
    )
    .argument('[targets...]', 'workload/NAME or service/NAME')
    .addOption(
      checkedFlag(
        '--for <goal>',
        'state=healthy, state=healthy,degraded, routable=3 or routable=all',
        parseGoal,
      ).makeOptionMandatory(),
    )
    .addOption(
      checkedFlag('--timeout <duration>', 'how long to wait for all of them', parseDuration).default('5m', '5m'),
    )
    .addOption(selectorFlag())
    .addOption(nameFlag('--agent <name>', 'select those that this agent reports for'))
    .action(wait);
  examples(addGatewayFlags(addScopeFlags(command)), {
    'One workload': 'muster wait workload/web-1 --for state=healthy',
    'At least three instances': 'muster wait service/web --for routable=3 --timeout 2m',
    'All of the old version have gone': 'muster wait -l version=v1 --for state=removed',
  });
}

/** By how each is called in the output. */
function filtersOf(words: readonly string[], flags: WaitFlags): [string, Filter][] {
  const { selector: labelSelector, agent } = flags;
  const common = { namespace: scopeOf(flags), labelSelector, agent };
  const targets = words.length === 0 ? [] : readTargets(words, [listingOfKind(kinds.Workload), services]);
  const named = targets.flatMap(({ listing: { singular }, names }) =>
    names.map((name): [string, Filter] => [`${singular}/${name}`, { ...common, [singular]: name }]),
  );
  if (named.length > 0) return named;
  if ((labelSelector ?? agent) === undefined)
    throw new MusterError('usage', 'say what to wait for: workload/NAME, service/NAME, -l or --agent');
  return [[labelSelector ?? `agent/${agent ?? ''}`, common]];
}

async function wait(words: readonly string[], flags: WaitFlags): Promise<void> {
  const client = connect(flags);
  const filters = filtersOf(words, flags);
  const line = new ProgressLine();
  const outcomes = await Promise.allSettled(
    filters.map(([name, filter]) =>
      waitFor(client, filter, flags.for, {
        timeoutMs: parseDuration(flags.timeout),
        onProgress: (describe) => line.show(() => `${name}: ${describe()}`),
      }),
    ),
  );
  line.end();
  for (const [index, outcome] of outcomes.entries()) {
    const name = filters[index]?.[0] ?? '';
    if (outcome.status === 'fulfilled') print(clean(`${name}: ${outcome.value}`));
    else if (hasCode(outcome.reason, 'timeout')) complain(`${name}: ${outcome.reason.message}`);
    else throw outcome.reason;
  }
}
