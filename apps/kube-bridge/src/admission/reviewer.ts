import { json } from 'node:stream/consumers';
import { hasCode, messageOf, SECOND } from '@muster/contracts/core';
import { pathOf, type Endpoint, type KubeApi } from '@muster/platform/kube';
import pLimit from 'p-limit';
import * as z from 'zod';
import { demandOf, type Access } from './demands.ts';

const ACCESS_REVIEWS = { apiVersion: 'authorization.k8s.io/v1', plural: 'subjectaccessreviews' };
const SELF_REVIEWS = { apiVersion: 'authentication.k8s.io/v1', plural: 'selfsubjectreviews' };
const REVIEWS_AT_ONCE = 5;
const TIME_LIMIT_MS = 3 * SECOND;
const UPDATE_PODS: Access = { verb: 'update', group: '', resource: 'pods' };

export const admissionRequest = z.object({
  uid: z.string(),
  operation: z.string(),
  resource: z.object({ group: z.string(), resource: z.string() }),
  namespace: z.string().default(''),
  userInfo: z.object({
    username: z.string(),
    uid: z.string().optional(),
    groups: z.array(z.string()).optional(),
    extra: z.record(z.string(), z.array(z.string())).optional(),
  }),
  object: z.looseObject({ metadata: z.looseObject({}) }).nullish(),
  oldObject: z.looseObject({ metadata: z.looseObject({}) }).nullish(),
});

type Request = z.output<typeof admissionRequest>;

interface Denial {
  readonly code: number;
  readonly message: string;
}

/** Evaluates writes, asking the API server what their authors may do. */
export class Reviewer {
  #ownName: string | undefined;

  constructor(private readonly api: KubeApi) {}

  /** Undefined if the write is admitted. */
  async review(request: Request): Promise<Denial | undefined> {
    const { operation, object, oldObject } = request;
    // Its finalizers must always be removable. Only the stored object can be trusted to say that it is being deleted.
    if (!['CREATE', 'UPDATE'].includes(operation) || oldObject?.metadata.deletionTimestamp) return undefined;
    const signal = this.api.context.clock.timeout(TIME_LIMIT_MS);
    try {
      return await this.#evaluate({ ...request, object }, signal);
    } catch (error) {
      this.api.context.log.warn({ reason: messageOf(error) }, 'cannot review a write');
      return { code: 500, message: `cannot check the rights of ${request.userInfo.username}: ${messageOf(error)}` };
    }
  }

  async #evaluate(request: Request & { object: unknown }, signal: AbortSignal): Promise<Denial | undefined> {
    const { username, ...identity } = request.userInfo;
    const demand = demandOf(request);
    // The bridge only carries out what others were admitted to ask for, and so needs no rights over pods or meshes.
    if (demand.kind === 'nothing' || username === (await this.#whoAmI(signal))) return undefined;
    if (demand.kind === 'invalid') return { code: 400, message: demand.message };

    const may = async (resourceAttributes: Access): Promise<boolean> => {
      const spec = { user: username, ...identity, resourceAttributes };
      return (await this.#ask<{ allowed: boolean }>(ACCESS_REVIEWS, { spec }, signal)).allowed;
    };
    const forbid = (what: string): Denial => ({ code: 403, message: `${username} may not ${what}` });
    if (demand.kind === 'use') {
      const { group, resource, namespace = '', name = '' } = demand.access;
      if (await may(demand.access)) return undefined;
      return forbid(`use the mesh ${namespace}/${name}; ask its admin for the verb "use" on ${resource}.${group}`);
    }
    if (await may(UPDATE_PODS)) return undefined;
    if (demand.namespaces === 'all') {
      return forbid(
        'select namespaces by * or by labels, which takes the right to update pods in all; list them by name',
      );
    }
    const { namespaces } = demand;
    try {
      const answers = await pLimit(REVIEWS_AT_ONCE).map(namespaces, (namespace) => may({ ...UPDATE_PODS, namespace }));
      const denied = namespaces.filter((_, index) => !answers[index]);
      if (denied.length === 0) return undefined;
      return forbid(
        `list ${denied.join(', ')}, which takes the right to update pods there; ask its admin to create a member`,
      );
    } catch (error) {
      if (!signal.aborted) throw error;
      return { code: 400, message: `cannot check ${namespaces.length} new namespaces in time; add fewer at once` };
    }
  }

  async #whoAmI(signal: AbortSignal): Promise<string> {
    this.#ownName ??= await this.#ask<{ userInfo: { username: string } }>(SELF_REVIEWS, {}, signal).then(
      ({ userInfo }) => userInfo.username,
      (error: unknown) => {
        // Before Kubernetes 1.28 there is no way to ask, and the bridge is checked like anyone else.
        if (hasCode(error, 'not-found')) return '';
        throw error;
      },
    );
    return this.#ownName;
  }

  /** A review stores nothing, so it is not counted as a write and waits behind none. */
  async #ask<Status>(endpoint: Endpoint, body: object, signal: AbortSignal): Promise<Status> {
    signal.throwIfAborted();
    const answer = await json(await this.api.open('POST', pathOf(endpoint), { body, signal }));
    return (answer as { status: Status }).status;
  }
}
