import { namesIn } from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import { SOLE_NAME } from '@muster/domain/model';
import type { Term } from '@muster/platform/election';
import { nameIn, type KubeObject, type ObjectChange } from '@muster/platform/kube';
import { Reconciler } from '../reconciler.ts';
import type { Copies } from './copies.ts';
import { Differences } from './differences.ts';
import { MemberReconciler } from './members.ts';
import type { Meshes } from './meshes.ts';
import { homeOf, soleKeyIn } from './objects.ts';
import { reconcileRoll } from './rolls.ts';
import { retryIfStale } from './writes.ts';

/** Merges a wave of members into one write of their roll's status. */
const MERGE_MS = 50;

/** Whether more has changed than a status. */
function isEdit({ previous, current }: ObjectChange<KubeObject>): boolean {
  const [before, after] = [previous, current].map((each) => each && { ...each.metadata, resourceVersion: '' });
  return !isSame(before, after);
}

/** Runs the passes over members and rolls, each when something that it reads has changed. */
export function runQueues(term: Term, meshes: Meshes, copies: readonly Copies[]): void {
  const { scope } = term;
  const { view } = meshes;
  const reconciler = new MemberReconciler(term, meshes, copies);
  const differences = new Differences(term, meshes);
  /** The members whose latest pass found Muster behind the cluster. */
  const waiting = new Set<string>();

  const needs = [...meshes.informers, ...copies.flatMap((each) => [each.originals, each.copies])];
  const members = new Reconciler(term, 'maistra-members', needs, async (key) => {
    // From the start, since Muster may catch up during the pass.
    waiting.add(key);
    const { namespace = '', name } = nameIn(key);
    const outcomes = [
      name === SOLE_NAME ? differences.compare(namespace) : undefined,
      await reconciler.reconcile(key).catch(retryIfStale),
    ];
    if (!outcomes.includes('wait')) waiting.delete(key);
    return outcomes.findLast((outcome) => typeof outcome === 'number');
  });
  const rolls = new Reconciler(term, 'maistra-rolls', meshes.informers, async (key) =>
    term.isLeading() ? reconcileRoll(meshes, key).then(() => undefined, retryIfStale) : MERGE_MS,
  );

  const reviewRoll = (home: string): void => rolls.addSoon(soleKeyIn(home), MERGE_MS);
  function reviewNamespace(name: string): void {
    members.add(soleKeyIn(name));
    const member = meshes.memberIn(name);
    if (member) reviewRoll(homeOf(member));
    for (const { meshNamespace } of view.namespace(name)?.status.claims ?? []) reviewRoll(meshNamespace);
  }
  function reviewMesh(home: string): void {
    members.add(soleKeyIn(home));
    members.addAll(meshes.membersByHome.keys(home));
    for (const key of view.claimed.keys(home)) members.add(soleKeyIn(namesIn(key).name));
  }
  function onProgress(home: string): void {
    members.addAll(waiting);
    reviewRoll(home);
  }

  meshes.namespaces.changes.on(scope, ({ key }) => reviewNamespace(key));
  view.namespaces.changes.on(scope, ({ key, previous }) => {
    reviewNamespace(namesIn(key).name);
    for (const { meshNamespace } of previous?.status.claims ?? []) reviewRoll(meshNamespace);
  });
  view.members.changes.on(scope, ({ key }) => reviewNamespace(namesIn(key).namespace));
  meshes.members.changes.on(scope, (key) => reviewNamespace(nameIn(key).namespace ?? ''));
  meshes.members.source.changes.on(scope, ({ key, previous, current }) => {
    members.add(key);
    for (const member of [previous, current]) if (member) reviewRoll(homeOf(member));
  });
  meshes.rolls.source.changes.on(scope, ({ key }) => rolls.addSoon(key, MERGE_MS));
  for (const { source, changes } of [meshes.planes, meshes.rolls]) {
    changes.on(scope, (key) => onProgress(nameIn(key).namespace ?? ''));
    source.changes.on(scope, (change: ObjectChange<KubeObject>) => {
      if (isEdit(change)) reviewMesh(nameIn(change.key).namespace ?? '');
    });
  }
  for (const { changes } of [view.meshes, view.rolls]) {
    changes.on(scope, ({ key }: { key: string }) => onProgress(namesIn(key).namespace));
  }
  for (const each of copies) {
    each.copies.changes.on(scope, ({ key }) => members.add(soleKeyIn(nameIn(key).namespace ?? '')));
    each.originals.changes.on(scope, ({ key }) =>
      members.addAll(meshes.membersByHome.keys(nameIn(key).namespace ?? '')),
    );
  }

  for (const name of meshes.namespaces.keys()) members.add(soleKeyIn(name));
  members.addAll(meshes.members.source.keys());
  rolls.addAll(meshes.rolls.source.keys());
  for (const home of meshes.planesByHome.terms()) reviewRoll(home);
}
