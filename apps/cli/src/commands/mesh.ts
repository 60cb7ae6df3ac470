import { kinds, type MeshRef } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import { DEFAULT_MESH, formatMeshRef, parseMeshRef, SOLE_NAME } from '@muster/domain/model';
import { clean, examples } from '@muster/platform/command';
import type { Client, NamespaceExplanation } from '@muster/sdk/client';
import type { Command } from 'commander';
import { addGatewayFlags, addWriterFlags, connect, writeOptionsOf, type ClientFlags } from '../connect.ts';
import { meshFlag } from '../flags.ts';
import { print, tell } from '../output/print.ts';

export function define(command: Command): void {
  command
    .description("Join a namespace to a mesh, or take it out. Only a mesh's members get its traffic.")
    .helpCommand(false);
  examples(command, { 'Join, and see the result': 'muster mesh join shop && muster get namespaces' });

  const joining = command
    .command('join')
    .summary('join a namespace to a mesh')
    .description("Write the namespace's MeshMember, which wins over any roll. The mesh need not exist yet.")
    .argument('<namespace>')
    .addOption(meshFlag('the mesh, if not the default or only one'))
    .action(join);
  examples(addGatewayFlags(addWriterFlags(joining)), {
    'The default mesh': 'muster mesh join shop',
    'Another mesh': 'muster mesh join shop --mesh edge/prod',
  });

  const leaving = command
    .command('leave')
    .summary('take a namespace out of its mesh')
    .description("Delete the namespace's MeshMember. A roll that wants the namespace then keeps it or takes it.")
    .argument('<namespace>')
    .action(leave);
  examples(addGatewayFlags(addWriterFlags(leaving)), { Leave: 'muster mesh leave shop' });
}

async function defaultMesh(client: Client): Promise<MeshRef> {
  const all = (await client.list(kinds.Mesh)).map(({ metadata: { namespace = '', name } }) => ({ namespace, name }));
  const titles = all.map(formatMeshRef);
  if (titles.includes(formatMeshRef(DEFAULT_MESH))) return DEFAULT_MESH;
  if (all.length === 1 && all[0]) return all[0];
  const choice = all.length === 0 ? 'there is none yet' : `there are ${titles.join(', ')}`;
  throw new MusterError('usage', `say which mesh with --mesh NAMESPACE/NAME; ${choice}`);
}

async function join(namespace: string, flags: ClientFlags & { mesh?: string }): Promise<void> {
  const client = connect(flags);
  const meshRef = flags.mesh === undefined ? await defaultMesh(client) : parseMeshRef(flags.mesh);
  const member = { namespace, name: SOLE_NAME };
  const before = await client.explainNamespace(namespace);
  // Writing it again would drop the labels and annotations that its manifest gave it.
  if (before.claims[0]?.origin !== 'member' || before.mesh !== formatMeshRef(meshRef)) {
    await client.apply(kinds.MeshMember, member, { spec: { meshRef } }, writeOptionsOf(flags));
  }
  const { mesh, claims } = await client.explainNamespace(namespace);
  if (mesh !== '') return print(clean(`namespace/${namespace} is in the mesh ${mesh}`));
  print(clean(`namespace/${namespace} waits to join ${formatMeshRef(meshRef)}`));
  tell(`warning: ${claims[0]?.message ?? ''}`);
}

/** What holds a namespace in its mesh other than a MeshMember of its own, with the cure. */
function describeHold({ namespace, mesh, claims }: NamespaceExplanation): string {
  const { origin, meshNamespace = '' } = claims.find(({ reason }) => reason === '') ?? {};
  if (origin === 'home') return `it holds the mesh ${mesh}; delete that Mesh, or join another`;
  const why =
    origin === 'default' ? 'it is in the default mesh until another claims it' : `the roll of ${mesh} wants it`;
  return `${why}; add ${namespace} to spec.exclude of the MemberRoll ${meshNamespace}/${SOLE_NAME}`;
}

async function leave(namespace: string, flags: ClientFlags): Promise<void> {
  const client = connect(flags);
  const before = await client.explainNamespace(namespace);
  if (before.claims[0]?.origin === 'member') {
    await client.delete(kinds.MeshMember, { namespace, name: SOLE_NAME }, writeOptionsOf(flags));
  }
  const after = await client.explainNamespace(namespace);
  if (after.mesh === '') return print(clean(`namespace/${namespace} is in no mesh`));
  if (after.mesh !== before.mesh) return print(clean(`namespace/${namespace} is now in the mesh ${after.mesh}`));
  throw new MusterError('conflict', `the namespace ${namespace} stays in its mesh: ${describeHold(after)}`);
}
