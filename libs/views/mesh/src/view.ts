import { kinds, Namespace, type MemberRoll, type Mesh, type MeshClaim, type MeshMember } from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import { selectionsOf, traitsOfNamespace, type NamespaceFacts } from '@muster/domain/mesh';
import { DEFAULT_MESH, SelectorIndex, SOLE_NAME } from '@muster/domain/model';
import type { SecondaryIndex } from '@muster/platform/runtime';
import type { Store, Table } from '@muster/platform/store';

const seniority = ({ metadata }: Mesh): string => `${metadata.creationTimestamp} ${metadata.name}`;

/** The four kinds of membership, with the indexes that keep the cost of a question apart from the size of the fleet. */
export class MeshView {
  readonly namespaces: Table<Namespace>;
  readonly meshes: Table<Mesh>;
  readonly members: Table<MeshMember>;
  readonly rolls: Table<MemberRoll>;
  readonly meshesByNamespace: SecondaryIndex<Mesh>;
  /** By a mesh's namespace: the namespaces that it has a claim on, met or not. */
  readonly claimed: SecondaryIndex<Namespace>;
  /** Those of them whose claim is not met. */
  readonly refused: SecondaryIndex<Namespace>;
  /** Those of them that are there without the roll's doing. */
  readonly enrolled: SecondaryIndex<Namespace>;
  readonly #rollSelectors = new SelectorIndex();

  constructor(store: Store) {
    this.namespaces = store.table(kinds.Namespace);
    this.meshes = store.table(kinds.Mesh);
    this.members = store.table(kinds.MeshMember);
    this.rolls = store.table(kinds.MemberRoll);
    this.meshesByNamespace = this.meshes.index(({ metadata }) => [metadata.namespace]);
    this.rolls.attach({
      move: (key, previous, roll) => {
        if (!isSame(previous?.spec, roll?.spec)) this.#rollSelectors.set(key, ...(roll ? selectionsOf(roll.spec) : []));
      },
      clear: () => this.#rollSelectors.clear(),
    });
    // A mesh's own namespace is on none of its roll's lists.
    const byClaim = (counts: (claim: MeshClaim) => boolean): SecondaryIndex<Namespace> =>
      this.namespaces.index(({ metadata, status }) =>
        status.claims
          .filter((claim) => claim.meshNamespace !== metadata.name && counts(claim))
          .map(({ meshNamespace }) => meshNamespace),
      );
    this.claimed = byClaim(() => true);
    this.refused = byClaim(({ reason }) => reason !== '');
    this.enrolled = byClaim(({ origin }) => origin !== 'roll');
  }

  namespace(name: string): Namespace | undefined {
    return this.namespaces.get(kinds.Namespace.key('', name));
  }

  rollIn(namespace: string): MemberRoll | undefined {
    return this.rolls.get(kinds.MemberRoll.key(namespace, SOLE_NAME));
  }

  /** A second mesh is refused, but an earlier leader's late write may bring one. Then the older one counts. */
  meshIn(namespace: string): Mesh | undefined {
    return this.meshesByNamespace.values(namespace).sort((a, b) => (seniority(a) < seniority(b) ? -1 : 1))[0];
  }

  /** A namespace that is not in use yet is evaluated as it would be at its first use. */
  factsOf(name: string, namespace = this.namespace(name)): NamespaceFacts {
    const rollKeys = this.#rollSelectors.matching(traitsOfNamespace(name, namespace?.metadata.labels));
    rollKeys.add(kinds.MemberRoll.key(DEFAULT_MESH.namespace, SOLE_NAME));
    return {
      namespace: namespace ?? Namespace.create({ metadata: { name } }),
      member: this.members.get(kinds.MeshMember.key(name, SOLE_NAME)),
      rolls: [...rollKeys].flatMap((key) => this.rolls.get(key) ?? []),
      meshIn: (home) => {
        const mesh = this.meshIn(home);
        return mesh && { name: mesh.metadata.name, namespace: home };
      },
    };
  }
}
