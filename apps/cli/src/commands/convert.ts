import { MusterError } from '@muster/contracts/core';
import {
  formatProblem,
  presentResource,
  translateConsul,
  type Document,
  type Manifest,
} from '@muster/domain/manifests';
import { examples } from '@muster/platform/command';
import type { Command } from 'commander';
import { addNamespaceFlag } from '../connect.ts';
import { readerWithConsul } from '../consul-files.ts';
import { filesFlag, outputFlag, recursiveFlag } from '../flags.ts';
import { readFiles, refuse, refuseEmpty, type FileFlags } from '../manifest-files.ts';
import { loadYaml, print, printData, tell, toJson } from '../output/print.ts';

const NOTHING_CONVERTED = 'nothing was converted';

export function define(command: Command): void {
  command
    .description(
      "Check manifests, and print them in Muster's own form with defaults filled in. Consul's service " +
        "definitions, in JSON or HCL, are printed as an agent's file. It needs no gateway.",
    )
    .addOption(
      filesFlag('a YAML, JSON or HCL file, a folder of them, or - for stdin; repeatable').makeOptionMandatory(),
    )
    .addOption(recursiveFlag())
    .addOption(outputFlag(['yaml', 'json']))
    .action(convert);
  addNamespaceFlag(command, 'for manifests that name none, if not "default"');
  examples(command, {
    "Turn Istio's manifests into Muster's": 'muster convert -f istio/ > fleet.yaml',
    "Turn a host's Consul services into a file for its agent": 'muster convert -f /etc/consul.d > services.yaml',
    'Only check them, as in CI': 'muster convert -f fleet/ > /dev/null',
  });
}

/** What a person would write, so it has no status. */
function nativeForm({ kind, resource }: Manifest): object {
  const { apiVersion, metadata, spec } = presentResource(kind, resource, { withSecrets: true });
  return { apiVersion, kind: kind.name, metadata, spec };
}

function agentFileOf(definitions: readonly Document[]): object {
  const { workloads, warnings, errors } = translateConsul(definitions);
  for (const warning of warnings) tell(`warning: ${formatProblem(warning)}`);
  refuse(errors, NOTHING_CONVERTED);
  if (workloads.length === 0) throw new MusterError('invalid', `the files define no service; ${NOTHING_CONVERTED}`);
  return { workloads: workloads.map(({ written }) => written) };
}

async function convert(flags: FileFlags & { output?: string }): Promise<void> {
  const { output = 'yaml' } = flags;
  const definitions: Document[] = [];
  const manifests = await readFiles(
    flags,
    NOTHING_CONVERTED,
    readerWithConsul((definition) => definitions.push(definition)),
  );
  if (definitions.length > 0 && manifests.length > 0) {
    const cause = "the files hold both manifests and Consul's definitions, which become an agent's file";
    throw new MusterError('invalid', `${cause}; convert them separately`);
  }
  if (definitions.length > 0) return printData(output, agentFileOf(definitions));
  if (manifests.length === 0) refuseEmpty(flags, NOTHING_CONVERTED);
  const items = manifests.map(nativeForm);
  print(output === 'json' ? toJson({ items }) : items.map(await loadYaml()).join('\n---\n'));
}
