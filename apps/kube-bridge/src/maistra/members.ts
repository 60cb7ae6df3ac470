import { hasCode, isDnsLabel, messageOf, SECOND } from '@muster/contracts/core';
import { MEMBER_OF } from '@muster/domain/mesh';
import { SOLE_NAME } from '@muster/domain/model';
import type { Term } from '@muster/platform/election';
import { nameIn, type KubeObject } from '@muster/platform/kube';
import type { Copies } from './copies.ts';
import type { Meshes } from './meshes.ts';
import {
  CREATED_BY,
  FINALIZER,
  homeOf,
  isClusterWide,
  isDeleting,
  isGeneratedMember,
  labelOf,
  MADE_FOR_ROLL,
  MEMBERS,
  type Member,
} from './objects.ts';
import { memberStatus, type Fault } from './status.ts';
import { hasFinalizer, isStale, remove, setFinalizer, setStatus } from './writes.ts';

/** No informer sees a missing right granted, or a user's object get out of a copy's way. */
const RECHECK_MS = 5 * SECOND;

/** `wait` if Muster has yet to catch up with the cluster, or in how many milliseconds to look again. */
export type Outcome = 'wait' | number | undefined;

const INVALID_NAME: Fault = { reason: 'InvalidName', message: `a namespace has only one member; name it ${SOLE_NAME}` };

const cannotConfigure = (message: string): Fault => ({ reason: 'ErrorConfiguringNamespace', message });

/**
 * Keeps a namespace as membership has placed it. Its label and copies come after the member's finalizer and go before
 * it, and only the member's deletion removes them.
 */
export class MemberReconciler {
  constructor(
    private readonly term: Term,
    private readonly meshes: Meshes,
    private readonly copies: readonly Copies[],
  ) {}

  /** The key is that of a member, which need not exist. */
  async reconcile(key: string): Promise<Outcome> {
    const { meshes } = this;
    const { source } = meshes.members;
    const { namespace = '', name } = nameIn(key);
    const member = source.get(key);
    if (!this.term.isLeading()) return RECHECK_MS;
    if (!member) return name === SOLE_NAME && meshes.isActive(namespace) ? this.#enrol(namespace) : undefined;
    if (!meshes.managesMember(member)) return undefined;
    if (isDeleting(member)) return this.#release(member, namespace);
    if (name !== SOLE_NAME) return this.#report(member, INVALID_NAME);
    if (!hasFinalizer(member)) return setFinalizer(source, member, true).then(() => undefined);
    if (isGeneratedMember(member)) {
      const isObsolete = meshes.isObsolete(member);
      if (isObsolete === undefined) return 'wait';
      if (isObsolete) return remove(source, member).then(() => undefined);
    }
    if (!meshes.isActive(namespace)) return undefined;
    return homeOf(member) === namespace ? this.#labelHome(namespace) : this.#join(member, namespace);
  }

  async #enrol(namespace: string): Promise<Outcome> {
    const { meshes } = this;
    const { source } = meshes.members;
    if ((await this.#labelHome(namespace)) === 'wait') return 'wait';
    const controlPlaneRef = meshes.listedBy(namespace);
    if (!controlPlaneRef || !source.served || !meshes.managesRollIn(controlPlaneRef.namespace)) return undefined;
    const { namespace: home } = controlPlaneRef;
    const roll = meshes.rollIn(home);
    // Only a roll that is held by its finalizer is sure to see its members off.
    if (!roll || isDeleting(roll) || !hasFinalizer(roll)) return 'wait';
    if (meshes.isUnsettled(home) || !meshes.verdictOn(namespace, home)) return 'wait';
    const metadata = {
      namespace,
      name: SOLE_NAME,
      annotations: { [CREATED_BY]: MADE_FOR_ROLL },
      finalizers: [FINALIZER],
    };
    const member = { apiVersion: source.apiVersion, kind: MEMBERS.kind, metadata, spec: { controlPlaneRef } };
    await source.api.create(source, member);
    return undefined;
  }

  /** A plane's own namespace has the label, which its network policies select, and needs no member. */
  async #labelHome(name: string): Promise<Outcome> {
    const { meshes } = this;
    const namespace = meshes.namespaces.get(name);
    if (!namespace || !meshes.managesPlaneIn(name)) return undefined;
    if (!meshes.planeIn(name)) {
      if (labelOf(namespace) === name) await this.#label(namespace, null);
    } else if (labelOf(namespace) === undefined) {
      const verdict = meshes.verdictOn(name, name);
      if (!verdict) return 'wait';
      if (verdict.mesh.startsWith(`${name}/`)) await this.#label(namespace, name);
    }
    return undefined;
  }

  async #join(member: Member, namespace: string): Promise<Outcome> {
    const { meshes } = this;
    const home = homeOf(member);
    const verdict = meshes.verdictOn(namespace, home);
    if (!verdict) return 'wait';
    if (verdict.mesh !== `${home}/${member.spec?.controlPlaneRef?.name ?? ''}`) {
      const fault = meshes.members.outcomeOf(member)?.refusal ?? verdict.claims.find(({ reason }) => reason !== '');
      return fault ? this.#report(member, fault) : 'wait';
    }
    const fault = await this.#configure(namespace, home).catch((error: unknown) => {
      if (isStale(error) || hasCode(error, 'unavailable')) throw error;
      return cannotConfigure(messageOf(error));
    });
    await this.#report(member, fault);
    return fault && RECHECK_MS;
  }

  async #configure(name: string, home: string): Promise<Fault | undefined> {
    const namespace = this.meshes.namespaces.get(name);
    const label = labelOf(namespace);
    if (label !== undefined && label !== home && label !== name) {
      return cannotConfigure(`the namespace's label ${MEMBER_OF} names the mesh in ${label}; remove the label`);
    }
    if (namespace && label !== home) await this.#label(namespace, home);
    const isWide = isClusterWide(this.meshes.planeIn(home));
    const obstacles: string[] = [];
    for (const copies of this.copies) obstacles.push(...(await copies.keep(name, home, isWide)));
    return obstacles[0] === undefined ? undefined : cannotConfigure(obstacles[0]);
  }

  async #release(member: Member, name: string): Promise<Outcome> {
    if (!hasFinalizer(member)) return undefined;
    if (member.metadata.name === SOLE_NAME && this.meshes.isActive(name)) {
      const [recorded = ''] = member.status?.annotations?.controlPlaneRef?.split('/') ?? [];
      try {
        for (const home of new Set([homeOf(member), recorded])) {
          if (isDnsLabel(home) && home !== name) await this.#leave(name, home);
        }
      } catch (error) {
        if (!isStale(error))
          await this.#report(member, { reason: 'ErrorRemovingNamespace', message: messageOf(error) });
        throw error;
      }
    }
    await setFinalizer(this.meshes.members.source, member, false);
    return undefined;
  }

  async #leave(name: string, home: string): Promise<void> {
    const { namespaces } = this.meshes;
    for (const copies of this.copies) await copies.removeAll(name, home);
    const namespace = await namespaces.api.get(namespaces, { name });
    if (namespace && labelOf(namespace) === home) await this.#label(namespace, null);
  }

  async #label({ metadata: { name, resourceVersion } }: KubeObject, home: string | null): Promise<void> {
    const { namespaces } = this.meshes;
    await namespaces.api.patch(namespaces, { name }, { metadata: { resourceVersion, labels: { [MEMBER_OF]: home } } });
  }

  async #report(member: Member, fault: Fault | undefined): Promise<undefined> {
    const { meshes } = this;
    if (fault) meshes.bridge.recorder.warn(member, { reason: 'FailedReconcile', message: fault.message });
    const status = memberStatus(member, meshes.planeIn(homeOf(member)), fault, this.term.clock.now());
    await setStatus(meshes.members.source, member, status);
    return undefined;
  }
}
