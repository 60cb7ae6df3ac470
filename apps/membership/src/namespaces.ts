import { kinds, MemberRollSpec, namesIn, type MeshMember, type Namespace, type Resource } from '@muster/contracts';
import { isDnsLabel, isSame } from '@muster/contracts/core';
import { changedBetween, conditionsOf, evaluateNamespace, isGenerated, type Placement } from '@muster/domain/mesh';
import {
  DEFAULT_MESH,
  describeNoMesh,
  formatMeshRef,
  howToJoin,
  SOLE_NAME,
  withObserved,
  type TraitIndex,
} from '@muster/domain/model';
import type { Term } from '@muster/platform/election';
import { inSlices, WorkQueue } from '@muster/platform/runtime';
import type { Change } from '@muster/platform/store';
import type { MeshView } from '@muster/views/mesh';
import { generate } from './records.ts';
import type { Usage } from './usage.ts';

/** Whether more has changed than what membership observes. */
function isEdit({ previous, current }: Change<Resource>): boolean {
  const editable = (resource: Resource | undefined): unknown => resource && [resource.metadata, isGenerated(resource)];
  return !isSame(editable(previous), editable(current));
}

/** Places each namespace in its mesh, and keeps its MeshMember. Keys are the namespaces' names. */
export function keepNamespaces(term: Term, view: MeshView, usage: Usage, byTraits: TraitIndex<Namespace>): void {
  const { scope, log } = term;
  const queue = new WorkQueue(term, 'namespaces', (name) => reconcile(view, usage, name, term.clock.now()));
  const review = (keys: Iterable<string>): void => void inSlices(scope, keys, (key) => queue.add(namesIn(key).name));

  usage.changes.on(scope, (name) => queue.add(name));
  view.namespaces.changes.on(scope, ({ key, previous, current }) => {
    // Also after a write of status, which may be the late one of an earlier leader.
    queue.add(namesIn(key).name);
    const [from, to] = [previous?.status.mesh ?? '', current?.status.mesh ?? ''];
    if (from !== to) log.info({ namespace: namesIn(key).name, from, to }, "a namespace's mesh changed");
  });
  view.members.changes.on(scope, ({ key }) => queue.add(namesIn(key).namespace));
  view.meshes.changes.on(scope, (change) => {
    if (!isEdit(change)) return;
    const { namespace } = namesIn(change.key);
    review(view.claimed.keys(namespace));
    for (const name of [namespace, 'default']) queue.add(name);
  });
  view.rolls.changes.on(scope, (change) => {
    if (!isEdit(change)) return;
    queue.add(namesIn(change.key).namespace);
    const none = MemberRollSpec.create();
    const { names, selections } = changedBetween(change.previous?.spec ?? none, change.current?.spec ?? none);
    queue.addInSlices(names);
    void inSlices(scope, selections, (selection) => review(byTraits.selected(selection)));
  });

  queue.addInSlices(usage.candidates());
  review(view.namespaces.keys());
}

async function reconcile(view: MeshView, usage: Usage, name: string, now: number): Promise<void> {
  if (name === DEFAULT_MESH.namespace && !view.namespace(name)?.status.observedGeneration) await seed(view, now);

  const found = view.namespace(name);
  const isNew = !found && isDnsLabel(name) && (await usage.has(name));
  // The one compare-and-set that decides. Everything else about the namespace follows from this record.
  let placement: Placement = { mesh: undefined, claims: [] };
  const stored = await view.namespaces.update(kinds.Namespace.key('', name), (current) => {
    if (!current && !isNew) return undefined;
    const namespace = current ?? generate(kinds.Namespace, { name }, {}, now);
    placement = evaluateNamespace(view.factsOf(name, namespace));
    return place(namespace, placement, now);
  });
  // Its deletion has asked for another pass, which needs the member in order to know the incumbent.
  if (found && !stored) return;
  await view.members.update(kinds.MeshMember.key(name, SOLE_NAME), (own) => memberFor(name, placement, now, own));
}

/** Makes the default mesh, at the first start. */
async function seed(view: MeshView, now: number): Promise<void> {
  await view.meshes.update(kinds.Mesh.key(DEFAULT_MESH.namespace, DEFAULT_MESH.name), (current) =>
    view.meshIn(DEFAULT_MESH.namespace) ? current : generate(kinds.Mesh, DEFAULT_MESH, {}, now),
  );
}

function place(namespace: Namespace, { mesh, claims }: Placement, now: number): Namespace {
  const { name } = namespace.metadata;
  const [first] = claims;
  const outside = first ?? { reason: 'Unclaimed', message: `${describeNoMesh(name)}; ${howToJoin(name)}` };
  const finding = mesh
    ? { type: 'InMesh', status: 'True' }
    : { type: 'InMesh', status: 'False', reason: outside.reason, message: outside.message };
  return withObserved(namespace, [finding], now, { mesh: mesh ? formatMeshRef(mesh) : '', claims });
}

function memberFor(
  name: string,
  { mesh, claims }: Placement,
  now: number,
  current?: MeshMember,
): MeshMember | undefined {
  if (current && !isGenerated(current)) {
    const [own] = claims;
    // It was written since the namespace was evaluated, and has asked for another pass.
    if (own?.origin !== 'member' || own.meshNamespace !== current.spec.meshRef.namespace) return current;
    return withObserved(current, conditionsOf(own), now);
  }
  const origin = claims.find(({ reason }) => reason === '')?.origin;
  if (!mesh || (origin !== 'roll' && origin !== 'default')) return undefined;
  const same = isSame(current?.spec.meshRef, mesh) ? current : undefined;
  const member = generate(kinds.MeshMember, { namespace: name, name: SOLE_NAME }, { meshRef: mesh }, now, same);
  return withObserved(member, conditionsOf(), now);
}
