import { MusterError } from '@muster/contracts/core';
import { differencesOf, type Difference } from '@muster/domain/manifests';
import { clean, examples } from '@muster/platform/command';
import type { ApiObject } from '@muster/sdk/client';
import type { Command } from 'commander';
import { connect, writeOptionsOf } from '../connect.ts';
import { addManifestFlags, bodyOf, foresee, type ApplyFlags } from '../manifest-writes.ts';
import { paint } from '../output/colour.ts';
import { complain, print } from '../output/print.ts';
import { attemptEach, printOutcome } from '../writes.ts';

/** These are kubectl's. */
const EXIT = { differs: 1, failed: 2 };

export function define(command: Command): void {
  command
    .description(
      'Show what apply would change, field by field. It exits with 0 if nothing would, with 1 if something would, and with 2 on an error.',
    )
    .action(async (flags: ApplyFlags) => {
      try {
        if (await diff(flags)) process.exitCode = EXIT.differs;
      } catch (error) {
        if (error instanceof MusterError) complain(error.message);
        else console.error(error);
        process.exitCode = EXIT.failed;
      }
    });
  examples(addManifestFlags(command), {
    'Before a deploy': 'muster diff -f fleet/',
    'With what would be deleted': 'muster diff -f fleet/ --prune -l team=shop',
  });
}

function lineOf({ path, before, after }: Difference): string {
  const [from, to] = [JSON.stringify(before), JSON.stringify(after)];
  if (before === undefined) return paint('green', clean(`  + ${path}: ${to}`));
  if (after === undefined) return paint('red', clean(`  - ${path}: ${from}`));
  return paint('yellow', clean(`  ~ ${path}: ${from} -> ${to}`));
}

function linesOf(before: ApiObject | undefined, after: ApiObject): string[] {
  const [from, to] = [before?.status.managedBy, after.status.managedBy];
  const owner = before && from !== to ? [{ path: 'status.managedBy', before: from, after: to }] : [];
  const lines = [...differencesOf(before, after), ...owner].map(lineOf);
  return before && lines.length === 0 ? ['  ~ a hidden value, or the source that it is from'] : lines;
}

/** Returns whether anything differs. */
async function diff(flags: ApplyFlags): Promise<boolean> {
  const client = connect(flags);
  const { foreseen, strays } = await foresee(client, flags);
  const changed = foreseen.filter(({ outcome }) => outcome !== 'unchanged');
  const options = { ...writeOptionsOf(flags), dryRun: true };
  const comparisons = attemptEach(changed, async ({ manifest, outcome }) => {
    const { kind, resource } = manifest;
    const before = outcome === 'created' ? undefined : await client.get(kind, resource.metadata);
    const after = await client.apply(
      kind,
      resource.metadata,
      bodyOf({ ...manifest, resourceVersion: undefined }),
      options,
    );
    return linesOf(before, after.object);
  });
  for await (const attempt of comparisons) {
    if ('error' in attempt) throw attempt.error;
    const { manifest, outcome } = attempt.item;
    printOutcome(manifest.kind, manifest.resource.metadata, `would be ${outcome}`, flags);
    print(attempt.result);
  }
  for (const stray of strays) printOutcome(stray.kind, stray, 'would be pruned', flags);
  return changed.length + strays.length > 0;
}
