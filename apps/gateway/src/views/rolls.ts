import { kinds, type MemberRoll, type Namespace } from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import { WorkQueue } from '@muster/platform/runtime';
import type { Store } from '@muster/platform/store';
import { listMembers, type MeshView } from '@muster/views/mesh';
import { ResourceView, type Entry } from './resources.ts';

/** A roll is sent whole, so a frame for each of a wave of joins would cost the square of the mesh's size. */
const MERGE_MS = 20;

/** Rolls, each with its lists of members. */
export class RollView extends ResourceView<MemberRoll> {
  /** Keys are the rolls' namespaces. */
  readonly #stale: WorkQueue;

  constructor(
    store: Store,
    private readonly meshes: MeshView,
  ) {
    super(store, kinds.MemberRoll);
    const { context } = store.bus;
    this.#stale = new WorkQueue(context, 'roll-lists', (home) => Promise.resolve(this.republish(meshes.rollIn(home))));
    meshes.namespaces.changes.on(context.scope, ({ previous, current }) => this.#noteChange(previous, current));
  }

  override entryOf(roll: MemberRoll, version: string | undefined): Entry<MemberRoll> {
    return { ...super.entryOf(roll, version), joined: listMembers(this.meshes, roll) };
  }

  #noteChange(before: Namespace | undefined, after: Namespace | undefined): void {
    if (this.feed.isIdle || isSame([before?.spec, before?.status.claims], [after?.spec, after?.status.claims])) return;
    const claims = [before, after].flatMap((namespace) => namespace?.status.claims ?? []);
    for (const { meshNamespace } of claims) this.#stale.addSoon(meshNamespace, MERGE_MS);
  }
}
