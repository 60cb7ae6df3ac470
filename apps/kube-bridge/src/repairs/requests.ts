import type { TemplateStep } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import {
  groupOf,
  Informer,
  keyOf,
  unlessMissing,
  type Condition,
  type KubeApi,
  type KubeObject,
} from '@muster/platform/kube';
import { Emitter, WorkQueue } from '@muster/platform/runtime';

const SUFFIX = 'Template';
export const LOOK_AGAIN_MS = 15 * SECOND;
const FIRST_LIST_MS = SECOND;

export interface RepairRequest extends KubeObject {
  readonly status?: { readonly conditions?: readonly Condition[] };
}

export interface Template extends KubeObject {
  readonly spec: {
    readonly template: {
      readonly metadata?: Pick<KubeObject['metadata'], 'labels' | 'annotations'>;
      readonly spec?: object;
    };
  };
}

export interface TemplateProblem {
  readonly reason: 'RemediationTemplateNotFound' | 'RemediationTemplateInvalid';
  readonly message: string;
}

interface ApiResource {
  readonly name: string;
  readonly kind: string;
  readonly namespaced: boolean;
}

export const requestKindOf = ({ kind }: TemplateStep): string =>
  kind.endsWith(SUFFIX) ? kind.slice(0, -SUFFIX.length) : kind;

const typeKeyOf = (apiVersion: string, kind: string): string => `${apiVersion} ${kind}`;

/** The requests that templates give rise to. Their kinds are not known in advance, so each is watched once it is named. */
export class RemediationRequests {
  /** Fires with the key of a request's target. */
  readonly changes = new Emitter<string>();
  readonly #watches = new Map<string, { informer: Informer<RepairRequest>; of(key: string): RepairRequest[] }>();
  readonly #discoveries: WorkQueue;
  readonly #named = new Set<string>();

  constructor(
    private readonly term: Term,
    private readonly api: KubeApi,
    name: string,
    private readonly targetKeyOf: (request: RepairRequest) => string,
  ) {
    this.#discoveries = new WorkQueue(term, `discover-${name}`, async (typeKey) => {
      const [apiVersion = '', kind = ''] = typeKey.split(' ');
      return (await this.#open(apiVersion, kind)) ? undefined : LOOK_AGAIN_MS;
    });
  }

  watch(step: TemplateStep): void {
    const typeKey = typeKeyOf(step.apiVersion, requestKindOf(step));
    if (this.#named.has(typeKey)) return;
    this.#named.add(typeKey);
    this.#discoveries.add(typeKey);
  }

  of(targetKey: string): RepairRequest[] {
    return [...this.#watches.values()].flatMap((watch) => watch.of(targetKey));
  }

  all(): RepairRequest[] {
    return [...this.#watches.values()].flatMap(({ informer }) => [...informer.values()]);
  }

  /** The watch on a step's requests, or why there is none that is in step. */
  async watchOf(step: TemplateStep): Promise<Informer<RepairRequest> | string> {
    const kind = requestKindOf(step);
    const informer = await this.#open(step.apiVersion, kind);
    if (!informer) return `the cluster has no kind ${kind} in ${step.apiVersion}; install its remediator`;
    await informer.syncChanges.until(() => informer.synced, this.term.clock.timeout(FIRST_LIST_MS));
    return informer.problem ?? informer;
  }

  async readTemplate({ apiVersion, kind, name, namespace }: TemplateStep): Promise<Template | TemplateProblem> {
    const resource = await this.#discover(apiVersion, kind);
    const place = { name, namespace: resource?.namespaced === false ? undefined : namespace };
    const title = `${kind} ${keyOf(place)}`;
    if (resource?.namespaced && namespace === '') {
      return { reason: 'RemediationTemplateInvalid', message: `the ${title} is named without its namespace; add that` };
    }
    const found = resource && (await this.api.get<Partial<Template>>({ apiVersion, plural: resource.name }, place));
    if (!found) return { reason: 'RemediationTemplateNotFound', message: `there is no ${title}; create it` };
    return typeof found.spec?.template === 'object' && kind.endsWith(SUFFIX)
      ? (found as Template)
      : { reason: 'RemediationTemplateInvalid', message: `the ${title} is no template; give it a spec.template` };
  }

  /** Undefined removes one. */
  async annotate(request: RepairRequest, annotations: Record<string, string | undefined>): Promise<void> {
    const { metadata } = request;
    const news = Object.entries(annotations).filter(([name, value]) => metadata.annotations?.[name] !== value);
    const endpoint = this.#informerOf(request);
    if (news.length === 0 || !endpoint) return;
    const patch = { uid: metadata.uid, annotations: Object.fromEntries(news.map(([name, to]) => [name, to ?? null])) };
    await this.api.patch(endpoint, metadata, { metadata: patch }).catch(unlessMissing);
  }

  async delete(request: RepairRequest): Promise<void> {
    const { namespace, name, uid } = request.metadata;
    const endpoint = this.#informerOf(request);
    if (endpoint) await this.api.delete(endpoint, { namespace, name, uid });
  }

  #informerOf({ apiVersion, kind }: RepairRequest): Informer<RepairRequest> | undefined {
    return this.#watches.get(typeKeyOf(apiVersion, kind))?.informer;
  }

  async #discover(apiVersion: string, kind: string): Promise<ApiResource | undefined> {
    if (groupOf(apiVersion) === '') return undefined;
    const path = `/apis/${apiVersion.split('/').map(encodeURIComponent).join('/')}`;
    const list = await this.api.read<{ resources?: ApiResource[] }>(path).catch(unlessMissing);
    return list?.resources?.find((each) => each.kind === kind && !each.name.includes('/'));
  }

  async #open(apiVersion: string, kind: string): Promise<Informer<RepairRequest> | undefined> {
    const typeKey = typeKeyOf(apiVersion, kind);
    const resource = this.#watches.has(typeKey) ? undefined : await this.#discover(apiVersion, kind);
    if (!resource || this.#watches.has(typeKey)) return this.#watches.get(typeKey)?.informer;

    const { scope, exit } = this.term;
    const group = groupOf(apiVersion);
    const versions = [apiVersion.slice(group.length + 1)] as const;
    const informer = new Informer<RepairRequest>(this.api, { group, versions, kind, plural: resource.name });
    const byTarget = informer.index((request) => [this.targetKeyOf(request)]);
    this.#watches.set(typeKey, { informer, of: (key) => byTarget.values(key) });
    informer.changes.on(scope, ({ previous, current }) => {
      for (const request of [previous, current]) if (request) this.changes.emit(this.targetKeyOf(request));
    });
    informer.run(scope).catch(exit);
    return informer;
  }
}
