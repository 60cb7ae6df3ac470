import type { Kind } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import { clean } from '@muster/platform/command';
import type { Attempt, ObjectName } from '@muster/sdk/client';
import { scopeOf, type ClientFlags } from './connect.ts';
import { print } from './output/print.ts';

/** More would be faster, but would hold up the events that pass through the same gateway. */
const IN_FLIGHT = 64;

export type Named = ObjectName & Readonly<{ kind: Kind }>;

/**
 * Runs the action for several items at a time, and gives what came of each in the items' order. A refusal concerns only
 * its item. Once Muster is unavailable no more are started, and that error is thrown when the others have been given.
 */
export async function* attemptEach<Item, Result>(
  items: readonly Item[],
  action: (item: Item) => Promise<Result>,
): AsyncGenerator<Attempt<Item, Result>> {
  const fatal: unknown[] = [];
  async function attempt(item: Item): Promise<Attempt<Item, Result>[]> {
    try {
      return [{ item, result: await action(item) }];
    } catch (error) {
      if (error instanceof MusterError && error.code !== 'unavailable') return [{ item, error }];
      fatal.push(error);
      return [];
    }
  }

  const running: Promise<Attempt<Item, Result>[]>[] = [];
  for (const item of items) {
    if (fatal.length > 0) break;
    running.push(attempt(item));
    if (running.length === IN_FLIGHT) yield* (await running.shift()) ?? [];
  }
  for (const rest of running) yield* await rest;
  if (fatal.length > 0) throw fatal[0];
}

/** Prints a line such as `workload/web-1 created`, with the namespace if it is not the command's own. */
export function printOutcome(kind: Kind, { namespace, name }: ObjectName, outcome: string, flags: ClientFlags): void {
  const elsewhere = kind.namespaced && namespace !== scopeOf(flags) ? ` (namespace ${namespace})` : '';
  const unwritten = flags.dryRun === true ? ' (dry run)' : '';
  print(clean(`${kind.name.toLowerCase()}/${name} ${outcome}${elsewhere}${unwritten}`));
}
