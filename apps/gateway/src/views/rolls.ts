import type { Store } from '@muster/bus';
import { kinds, type MemberRoll, type Namespace } from '@muster/contracts';
import { listMembers, type MeshView } from '@muster/meshes';
import { isSame } from '@muster/model';
import { ResourceView, type Entry } from './resources.ts';

/** Rolls, each with its lists of members. */
export class RollView extends ResourceView<MemberRoll> {
  constructor(
    store: Store,
    private readonly meshes: MeshView,
  ) {
    super(store, kinds.MemberRoll);
    meshes.namespaces.changes.on(store.bus.context.lifetime, ({ previous, current }) =>
      this.#publishLists(previous, current),
    );
  }

  override entryOf(roll: MemberRoll, version: string | undefined): Entry<MemberRoll> {
    return { ...super.entryOf(roll, version), joined: listMembers(this.meshes, roll) };
  }

  #publishLists(before: Namespace | undefined, after: Namespace | undefined): void {
    if (this.feed.isIdle || isSame([before?.spec, before?.status.claims], [after?.spec, after?.status.claims])) return;
    const claims = [before, after].flatMap((namespace) => namespace?.status.claims ?? []);
    for (const home of new Set(claims.map(({ meshNamespace }) => meshNamespace))) {
      const roll = this.meshes.rollIn(home);
      const entry = roll && this.entryOf(roll, this.table.versionOf(this.kind.keyOf(roll)));
      this.publish(entry, entry);
    }
  }
}
