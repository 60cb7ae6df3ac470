import { kinds } from '@muster/contracts';
import { hasCode, MusterError } from '@muster/contracts/core';
import { examples } from '@muster/platform/command';
import type { Client } from '@muster/sdk/client';
import type { Command } from 'commander';
import { connect, writeOptionsOf } from '../connect.ts';
import { addManifestFlags, foresee, put, type ApplyFlags, type Foreseen, type Stray } from '../manifest-writes.ts';
import { warnOfNoMesh } from '../mesh-warnings.ts';
import { complain, count } from '../output/print.ts';
import { attemptEach, printOutcome } from '../writes.ts';

export function define(command: Command): void {
  command
    .description(
      "Create or update resources from manifests, Muster's own or another tool's. Every document is checked, here and by " +
        'the gateway, before any is written.',
    )
    .option('--dry-run', 'say what would change, and write nothing')
    .action(apply);
  examples(addManifestFlags(command), {
    'Apply a file and a folder': 'muster apply -f web.yaml -f fleet/',
    'See what would change': 'muster apply -f fleet/ --dry-run',
    'Also delete what the folder no longer holds': 'muster apply -f fleet/ --prune -l team=shop',
    "Bring over Istio's entries": 'kubectl get workloadentries -A -o yaml | muster apply -f -',
  });
}

async function apply(flags: ApplyFlags): Promise<void> {
  const client = connect(flags);
  const { foreseen, strays } = await foresee(client, flags);
  if (flags.dryRun === true) {
    for (const { manifest, outcome } of foreseen)
      printOutcome(manifest.kind, manifest.resource.metadata, outcome, flags);
    for (const stray of strays) printOutcome(stray.kind, stray, 'pruned', flags);
    return;
  }
  await write(client, foreseen, flags);
  await prune(client, strays, flags);
  const serving = foreseen.filter(({ manifest: { kind } }) => kind === kinds.Workload || kind === kinds.WorkloadGroup);
  await warnOfNoMesh(
    client,
    serving.map(({ manifest }) => manifest.resource.metadata.namespace),
  );
}

async function write(client: Client, foreseen: readonly Foreseen[], flags: ApplyFlags): Promise<void> {
  let written = 0;
  try {
    const writes = attemptEach(foreseen, async (each) =>
      each.outcome === 'unchanged' ? each : put(client, each.manifest, flags, false),
    );
    for await (const attempt of writes) {
      const { kind, resource } = attempt.item.manifest;
      if ('error' in attempt) complain(attempt.error.message);
      else printOutcome(kind, resource.metadata, attempt.result.outcome, flags);
      if ('result' in attempt) written += 1;
    }
  } catch (error) {
    if (!hasCode(error, 'unavailable')) throw error;
    complain(error.message);
  }
  if (written === foreseen.length) return;
  const tally = `${written} of ${count(foreseen.length, 'resource')}`;
  throw new MusterError('conflict', `only ${tally} are known to be applied; it is safe to apply all of them again`);
}

/** A kind at a time, in their order. It takes nothing over, so what has changed hands meanwhile stays. */
async function prune(client: Client, strays: readonly Stray[], flags: ApplyFlags): Promise<void> {
  const { manager } = writeOptionsOf(flags);
  for (const kind of new Set(strays.map((stray) => stray.kind))) {
    const own = strays.filter((stray) => stray.kind === kind);
    for await (const attempt of attemptEach(own, (stray) => client.delete(kind, stray, { manager }))) {
      if ('error' in attempt && attempt.error.code !== 'not-found') complain(attempt.error.message);
      else printOutcome(kind, attempt.item, 'pruned', flags);
    }
  }
}
