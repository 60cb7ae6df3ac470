import type { Command } from 'commander';
import { presentResource, type Manifest } from '@muster/manifests';
import { addNamespaceFlag } from '../connect.ts';
import { filesFlag, outputFlag, recursiveFlag } from '../flags.ts';
import { readManifestFiles, type FileFlags } from '../manifest-files.ts';
import { examples } from '../options.ts';
import { loadYaml, print, toJson } from '../output/print.ts';

export function define(command: Command): void {
  command
    .description("Check manifests, and print them in Muster's own form with defaults filled in. It needs no gateway.")
    .addOption(filesFlag('a YAML or JSON file, a folder of them, or - for stdin; repeatable').makeOptionMandatory())
    .addOption(recursiveFlag())
    .addOption(outputFlag(['yaml', 'json']))
    .action(convert);
  addNamespaceFlag(command, 'for manifests that name none, if not "default"');
  examples(command, {
    "Turn Istio's manifests into Muster's": 'muster convert -f istio/ > fleet.yaml',
    'Only check them, as in CI': 'muster convert -f fleet/ > /dev/null',
  });
}

/** What a person would write, so it has no status. */
function nativeForm({ kind, resource }: Manifest): object {
  const { apiVersion, metadata, spec } = presentResource(kind, resource, { withSecrets: true });
  return { apiVersion, kind: kind.name, metadata, spec };
}

async function convert(flags: FileFlags & { output?: string }): Promise<void> {
  const items = (await readManifestFiles(flags, 'nothing was converted')).map(nativeForm);
  print(flags.output === 'json' ? toJson({ items }) : items.map(await loadYaml()).join('\n---\n'));
}
