import { kinds } from '@muster/contracts';
import { hasCode, MusterError } from '@muster/contracts/core';
import { presentResource, type Manifest } from '@muster/domain/manifests';
import { examples } from '@muster/platform/command';
import type { Command } from 'commander';
import { addGatewayFlags, addNamespaceFlag, addWriterFlags, connect, writeOptionsOf } from '../connect.ts';
import { filesFlag, recursiveFlag } from '../flags.ts';
import { readManifestFiles, refuse, rivalMeshesIn, type FileFlags } from '../manifest-files.ts';
import { warnOfNoMesh } from '../mesh-warnings.ts';
import { complain, count } from '../output/print.ts';
import { attemptEach, preconditionOf, printOutcome } from '../writes.ts';

const NOTHING_WRITTEN = 'nothing was written';

export function define(command: Command): void {
  command
    .description(
      "Create or update resources from manifests, Muster's own or another tool's. Every document is checked, here and by " +
        'the gateway, before any is written.',
    )
    .addOption(filesFlag('a YAML or JSON file, a folder of them, or - for stdin; repeatable').makeOptionMandatory())
    .addOption(recursiveFlag())
    .option('--dry-run', 'say what would change, and write nothing')
    .action(apply);
  addNamespaceFlag(command, 'for manifests that name none, if not "default"');
  addGatewayFlags(addWriterFlags(command));
  examples(command, {
    'Apply a file and a folder': 'muster apply -f web.yaml -f fleet/',
    'See what would change': 'muster apply -f fleet/ --dry-run',
    "Bring over Istio's entries": 'kubectl get workloadentries -A -o yaml | muster apply -f -',
  });
}

async function apply(flags: FileFlags): Promise<void> {
  const client = connect(flags);
  const options = writeOptionsOf(flags);
  const manifests = await readManifestFiles(flags, NOTHING_WRITTEN);

  async function put(manifest: Manifest, dryRun: boolean): Promise<string> {
    const { kind, resource } = manifest;
    const resourceVersion = await preconditionOf(client, manifest);
    const object = presentResource(kind, resource, { withSecrets: true });
    const body = { ...object, metadata: { ...object.metadata, resourceVersion } };
    return (await client.apply(kind, resource.metadata, body, { ...options, dryRun })).outcome;
  }
  const report = ({ kind, resource }: Manifest, outcome: string): void =>
    printOutcome(kind, resource.metadata, outcome, flags);

  const foreseen: { item: Manifest; result: string }[] = [];
  const refusals = rivalMeshesIn(manifests);
  for await (const attempt of attemptEach(manifests, (manifest) => put(manifest, true))) {
    if ('result' in attempt) foreseen.push(attempt);
    else refusals.push({ ...attempt.item.place, field: '', message: attempt.error.message });
  }
  refuse(refusals, NOTHING_WRITTEN);
  if (flags.dryRun === true) {
    for (const { item, result } of foreseen) report(item, result);
    return;
  }

  let written = 0;
  try {
    const writes = attemptEach(foreseen, async ({ item, result }) =>
      result === 'unchanged' ? result : put(item, false),
    );
    for await (const attempt of writes) {
      if ('error' in attempt) complain(attempt.error.message);
      else report(attempt.item.item, attempt.result);
      if ('result' in attempt) written += 1;
    }
  } catch (error) {
    if (!hasCode(error, 'unavailable')) throw error;
    complain(error.message);
  }
  if (written < manifests.length) {
    const tally = `${written} of ${count(manifests.length, 'resource')}`;
    throw new MusterError('conflict', `only ${tally} are known to be applied; it is safe to apply all of them again`);
  }
  const serving = manifests.filter(({ kind }) => kind === kinds.Workload || kind === kinds.WorkloadGroup);
  await warnOfNoMesh(
    client,
    serving.map(({ resource }) => resource.metadata.namespace),
  );
}
