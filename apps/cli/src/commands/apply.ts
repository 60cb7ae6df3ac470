import { kinds } from '@muster/contracts';
import { hasCode, MusterError } from '@muster/contracts/core';
import { examples } from '@muster/platform/command';
import type { Attempt, Client } from '@muster/sdk/client';
import type { Command } from 'commander';
import { connect, writeOptionsOf } from '../connect.ts';
import { addManifestFlags, bodyOf, foresee, type ApplyFlags, type Foreseen } from '../manifest-writes.ts';
import { warnOfNoMesh } from '../mesh-warnings.ts';
import { complain, count } from '../output/print.ts';
import { withProgress } from '../output/progress.ts';
import { printOutcome, type Named } from '../writes.ts';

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

/** In the files' order, though what is unchanged is not sent again. */
async function* writesOf(
  client: Client,
  foreseen: readonly Foreseen[],
  flags: ApplyFlags,
): AsyncGenerator<Attempt<Foreseen, string>> {
  const changed = foreseen.filter(({ outcome }) => outcome !== 'unchanged');
  const writes = client.applyEach(changed, ({ manifest }) => bodyOf(manifest), writeOptionsOf(flags));
  for (const item of foreseen) {
    if (item.outcome === 'unchanged') yield { item, result: item.outcome };
    else yield (await writes.next()).value;
  }
}

async function write(client: Client, foreseen: readonly Foreseen[], flags: ApplyFlags): Promise<void> {
  let written = 0;
  try {
    for await (const attempt of withProgress(writesOf(client, foreseen, flags), 'applied', foreseen.length)) {
      const { kind, resource } = attempt.item.manifest;
      if ('error' in attempt) complain(attempt.error.message);
      else printOutcome(kind, resource.metadata, attempt.result, flags);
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
async function prune(client: Client, strays: readonly Named[], flags: ApplyFlags): Promise<void> {
  const { manager } = writeOptionsOf(flags);
  for (const kind of new Set(strays.map((stray) => stray.kind))) {
    const own = strays.filter((stray) => stray.kind === kind);
    for await (const attempt of withProgress(client.deleteEach(own, { manager }), 'pruned', own.length)) {
      if ('error' in attempt && attempt.error.code !== 'not-found') complain(attempt.error.message);
      else printOutcome(kind, attempt.item, 'pruned', flags);
    }
  }
}
