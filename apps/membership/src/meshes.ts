import { kinds, namesIn, type MemberRoll, type Mesh } from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import { conditionsOf, isGenerated } from '@muster/domain/mesh';
import { SOLE_NAME, withObserved, type Finding } from '@muster/domain/model';
import type { Term } from '@muster/platform/election';
import { inSlices, WorkQueue } from '@muster/platform/runtime';
import { pendingOf, type MeshView } from '@muster/views/mesh';
import { generate } from './records.ts';

/** Lets the namespaces that a change concerns be placed first, and merges a wave of them into one pass. */
const MERGE_MS = 20;
const NAMES_SHOWN = 3;

/** Keeps the status of meshes and rolls, and the rolls that nobody wrote. Keys are the meshes' namespaces. */
export function keepMeshes(term: Term, view: MeshView): void {
  const { scope } = term;
  const queue = new WorkQueue(term, 'meshes', (home) => reconcile(view, home, term.clock.now()));
  const review = (home: string): void => queue.addSoon(home, MERGE_MS);

  view.meshes.changes.on(scope, ({ key }) => review(namesIn(key).namespace));
  view.rolls.changes.on(scope, ({ key }) => review(namesIn(key).namespace));
  view.namespaces.changes.on(scope, ({ previous, current }) => {
    const [before, after] = [previous?.status.claims ?? [], current?.status.claims ?? []];
    if (!isSame(before, after)) for (const { meshNamespace } of [...before, ...after]) review(meshNamespace);
  });
  for (const table of [view.meshes, view.rolls])
    void inSlices(scope, table.keys(), (key) => review(namesIn(key).namespace));
}

async function reconcile(view: MeshView, home: string, now: number): Promise<void> {
  for (const key of [...view.meshesByNamespace.keys(home)]) {
    await view.meshes.update(key, (mesh) => mesh && withObserved(mesh, evaluateMesh(view, mesh), now));
  }
  await view.rolls.update(kinds.MemberRoll.key(home, SOLE_NAME), (current) => {
    const roll = current && !isGenerated(current) ? current : generatedRoll(view, home, now, current);
    return roll && withObserved(roll, evaluateRoll(view, roll), now);
  });
}

function evaluateMesh(view: MeshView, { metadata: { namespace: home, name } }: Mesh): Finding[] {
  const oldest = view.meshIn(home)?.metadata.name ?? name;
  if (oldest !== name) {
    const message = `its namespace also holds the older Mesh ${oldest}; delete one of them`;
    return conditionsOf({ reason: 'ErrMultipleSMCPs', message });
  }
  // A mesh's own namespace is on none of its roll's lists, so its loss shows nowhere else.
  const claim = view.namespace(home)?.status.claims.find(({ meshNamespace }) => meshNamespace === home);
  if (!claim) return conditionsOf();
  const { reason, message } = claim;
  return [...conditionsOf(), { type: 'HomeInMesh', status: reason === '' ? 'True' : 'False', reason, message }];
}

/** It comes with a mesh's first member, or with its default selectors, and goes with the last of them. */
function generatedRoll(view: MeshView, home: string, now: number, current?: MemberRoll): MemberRoll | undefined {
  const mesh = view.meshIn(home);
  const memberSelectors = mesh?.spec.defaultMemberSelectors ?? [];
  const isNeeded = memberSelectors.length > 0 || view.enrolled.keys(home).size > 0;
  if (!isNeeded || !(mesh ?? current)) return undefined;
  return generate(kinds.MemberRoll, { namespace: home, name: SOLE_NAME }, { memberSelectors }, now, current);
}

function evaluateRoll(view: MeshView, roll: MemberRoll): Finding[] {
  const { namespace: home } = roll.metadata;
  if (!view.meshIn(home)) {
    return conditionsOf({ reason: 'ErrSMCPMissing', message: `there is no Mesh in the namespace ${home}; create one` });
  }
  const reconciled = { type: 'Reconciled', status: 'True' };
  const pending = pendingOf(view, roll);
  if (pending.length === 0) return [reconciled, { type: 'Ready', status: 'True', reason: 'Configured' }];
  const shown = pending.slice(0, NAMES_SHOWN).map(({ namespace }) => namespace);
  const more = pending.length > NAMES_SHOWN ? ' and others' : '';
  const message = `waits for ${shown.join(', ')}${more}; status.pendingReasons says why`;
  return [reconciled, { type: 'Ready', status: 'False', reason: 'ReconcileError', message }];
}
