import { kinds, type Kind, type MeshRef, type Namespace } from '@muster/contracts';
import { isSame } from '@muster/contracts/core';
import { translate } from '@muster/domain/manifests';
import { evaluateNamespace, isGenerated, isSystemNamespace, wants } from '@muster/domain/mesh';
import { SOLE_NAME } from '@muster/domain/model';
import type { Term } from '@muster/platform/election';
import type { Informer, KubeObject } from '@muster/platform/kube';
import type { SecondaryIndex } from '@muster/platform/runtime';
import { MeshView } from '@muster/views/mesh';
import type { Bridge } from '../adapter.ts';
import { NAMESPACES } from '../core-types.ts';
import { Imports, type Refusal, type Wanted } from '../imports.ts';
import {
  homeOf,
  isDeleting,
  isGeneratedMember,
  isGeneratedRoll,
  MEMBERS,
  PLANES,
  ROLLS,
  soleKeyIn,
  type Member,
  type Plane,
  type Roll,
} from './objects.ts';

/** An object that is going, or that a controller made, asks for nothing. */
const asksForNothing = (object: KubeObject): boolean =>
  isDeleting(object) ||
  (object.kind === ROLLS.kind && isGeneratedRoll(object)) ||
  (object.kind === MEMBERS.kind && isGeneratedMember(object));

const want = (object: KubeObject): Wanted =>
  asksForNothing(object) ? { manifests: [] } : translate(object, { namespace: object.metadata.namespace ?? '' });

/** The cluster's meshes beside what Muster has made of them, and whether the second has caught up with the first. */
export class Meshes {
  readonly view: MeshView;
  readonly namespaces: Informer;
  readonly planes: Imports<Plane>;
  readonly rolls: Imports<Roll>;
  readonly members: Imports<Member>;
  readonly planesByHome: SecondaryIndex<Plane>;
  readonly membersByHome: SecondaryIndex<Member>;

  constructor(readonly bridge: Bridge) {
    const { informers, store } = bridge;
    this.view = new MeshView(store);
    this.namespaces = informers.of(NAMESPACES);
    this.planes = new Imports(bridge, informers.of(PLANES), [kinds.Mesh]);
    this.rolls = new Imports(bridge, informers.of(ROLLS), [kinds.MemberRoll]);
    this.members = new Imports(bridge, informers.of(MEMBERS), [kinds.MeshMember]);
    this.planesByHome = this.planes.source.index((plane) =>
      isDeleting(plane) ? [] : [plane.metadata.namespace ?? ''],
    );
    this.membersByHome = this.members.source.index((member) =>
      member.metadata.name === SOLE_NAME ? [homeOf(member)] : [],
    );
  }

  get informers(): Pick<Informer, 'synced' | 'syncChanges'>[] {
    return [this.namespaces, this.planes.source, this.rolls.source, this.members.source];
  }

  import(term: Term): void {
    for (const imports of [this.planes, this.rolls, this.members]) imports.run(term, { want });
  }

  planeIn(home: string): Plane | undefined {
    const planes = this.planesByHome.values(home);
    return planes.find(({ metadata }) => metadata.name === this.view.meshIn(home)?.metadata.name) ?? planes[0];
  }

  rollIn(home: string): Roll | undefined {
    return this.rolls.source.get(soleKeyIn(home));
  }

  memberIn(namespace: string): Member | undefined {
    return this.members.source.get(soleKeyIn(namespace));
  }

  /** Whether the namespace is in the cluster, and not being deleted. */
  isActive(name: string): boolean {
    const namespace = this.namespaces.get(name);
    return namespace !== undefined && !isDeleting(namespace);
  }

  managesPlaneIn(home: string): boolean {
    return this.bridge.managesAll || this.planesByHome.values(home).some((plane) => this.bridge.manages(plane));
  }

  /** A roll that no user wrote goes with its plane. */
  managesRollIn(home: string): boolean {
    const roll = this.rollIn(home);
    if (roll && this.bridge.manages(roll)) return true;
    return (!roll || isGeneratedRoll(roll)) && this.managesPlaneIn(home);
  }

  /** A member that no user wrote goes with its roll. */
  managesMember(member: Member): boolean {
    return this.bridge.manages(member) || (isGeneratedMember(member) && this.managesRollIn(homeOf(member)));
  }

  /** Why Muster did not take the roll. */
  refusalOf(roll: Roll | undefined): Refusal | undefined {
    return roll && !isDeleting(roll) ? this.rolls.outcomeOf(roll)?.refusal : undefined;
  }

  /** Whether Muster has seen the mesh's plane and roll as they are now. After the loss of its store it has not. */
  knows(home: string): boolean {
    const [mesh, roll] = [this.view.meshIn(home), this.view.rollIn(home)];
    const planeKeys = [...this.planesByHome.keys(home), (mesh && this.planes.sourceKeyOf(mesh)) ?? []].flat();
    const selectors = mesh?.spec.defaultMemberSelectors ?? [];
    return (
      planeKeys.every((key) => isCaughtUp(this.planes, kinds.Mesh, key)) &&
      isCaughtUp(this.rolls, kinds.MemberRoll, soleKeyIn(home)) &&
      ((roll !== undefined && !isGenerated(roll)) || isSame(roll?.spec.memberSelectors ?? [], selectors))
    );
  }

  /**
   * Membership's verdict on a namespace, or undefined until that rests on all that the cluster says of the namespace
   * and of the mesh in `home`. Nothing may be taken from a namespace on less.
   */
  verdictOn(name: string, home = ''): Pick<Namespace['status'], 'mesh' | 'claims'> | undefined {
    if (!this.knows(home) || !isCaughtUp(this.members, kinds.MeshMember, soleKeyIn(name))) return undefined;
    if (this.view.rollIn(home)?.spec.memberSelectors.length && !this.#hasLabelsOf(name)) return undefined;
    const status = this.view.namespace(name)?.status ?? { mesh: '', claims: [] };
    return isSame(status.claims, evaluateNamespace(this.view.factsOf(name)).claims) ? status : undefined;
  }

  /** The plane whose roll has won the namespace, if both are this cluster's. */
  listedBy(name: string): MeshRef | undefined {
    const namespace = this.view.namespace(name);
    const [home = ''] = namespace?.status.mesh.split('/') ?? [];
    const [plane, roll] = [this.planeIn(home), this.view.rollIn(home)];
    if (!namespace || !plane || !roll || home === name) return undefined;
    const isListed =
      (isGenerated(roll) || this.rolls.sourceKeyOf(roll)) && wants(roll.spec, name, namespace.metadata.labels);
    return isListed ? { name: plane.metadata.name, namespace: home } : undefined;
  }

  /** Whether the mesh has a fault that leaves it open which namespaces it wants. Its members then stay as they are. */
  isUnsettled(home: string): boolean {
    const roll = this.rollIn(home);
    if (roll && isDeleting(roll)) return false;
    const planes = this.planesByHome.values(home);
    return planes.length > 1 || (planes.length === 1 && (!this.view.meshIn(home) || !!this.refusalOf(roll)));
  }

  /** Whether a generated member has outlived its reason. Undefined until that is known. */
  isObsolete(member: Member): boolean | undefined {
    const [name, home] = [member.metadata.namespace ?? '', homeOf(member)];
    if (this.isUnsettled(home) || !this.verdictOn(name, home)) return undefined;
    return !isSame<object | undefined>(this.listedBy(name), member.spec?.controlPlaneRef);
  }

  #hasLabelsOf(name: string): boolean {
    const [source, stored] = [this.namespaces.get(name), this.view.namespace(name)];
    if (!source || isSystemNamespace(name)) return true;
    if (!stored || isGenerated(stored)) return false;
    return (
      stored.status.managedBy !== this.bridge.manager || isSame(stored.metadata.labels, source.metadata.labels ?? {})
    );
  }
}

function isCaughtUp<T extends KubeObject>(imports: Imports<T>, kind: Kind, key: string): boolean {
  const object = imports.source.get(key);
  const isStored = imports.of(kind, key).length > 0;
  if (!object || asksForNothing(object)) return !isStored;
  const outcome = imports.outcomeOf(object);
  return outcome !== undefined && (isStored || outcome.refusal !== undefined);
}
