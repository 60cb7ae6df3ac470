import type { CheckResult, HealthEvent, Kind, RepairBrake, ServiceHealth } from '@muster/contracts';
import { writeInBulk, type Attempt } from './bulk.ts';
import { notAGateway } from './failures.ts';
import { follow, type Signal, type WatchOptions } from './follow.ts';
import { Subscriptions } from './subscriptions.ts';
import { segment, Transport, type ClientOptions, type Request } from './transport.ts';
import type {
  ApiObject,
  AuditEntry,
  AvailabilityReport,
  CheckUpdate,
  DeleteOptions,
  Drain,
  Explanation,
  Filter,
  HistoryEntry,
  Interval,
  NamespaceExplanation,
  ObjectName,
  Page,
  ReleasePlan,
  RepairsOverview,
  ServiceDependencies,
  Staleness,
  WatchedEvent,
  WriteOptions,
  TokenInfo,
  TokenRequest,
} from './types.ts';
import { Webhooks } from './webhooks.ts';

type KindRoute = Pick<Kind, 'plural' | 'namespaced'>;

const collectionPath = ({ plural, namespaced }: KindRoute, namespace: string | undefined): string =>
  namespaced && namespace !== undefined ? `/v1/namespaces/${segment(namespace)}/${plural}` : `/v1/${plural}`;

const objectPath = (kind: KindRoute, { namespace, name }: ObjectName): string =>
  `${collectionPath(kind, namespace)}/${segment(name)}`;

const workloadPath = (workload: ObjectName): string => objectPath({ plural: 'workloads', namespaced: true }, workload);

/** The gateway's HTTP API. Whatever goes wrong with a request is a MusterError. */
export class Client {
  readonly subscriptions: Subscriptions;
  readonly webhooks: Webhooks;
  readonly #transport: Transport;

  constructor(options: ClientOptions = {}) {
    this.#transport = new Transport(options);
    this.subscriptions = new Subscriptions(this.#transport);
    this.webhooks = new Webhooks(this.#transport);
  }

  get url(): string {
    return this.#transport.url;
  }

  async list(kind: KindRoute, { namespace, ...query }: Filter = {}): Promise<ApiObject[]> {
    return this.#transport.items({ path: collectionPath(kind, namespace), query });
  }

  async get(kind: KindRoute, name: ObjectName): Promise<ApiObject> {
    return this.#answer({ path: objectPath(kind, name) }, 'metadata', 'resource');
  }

  /**
   * Creates or replaces a resource; its `metadata.resourceVersion`, if any, must be the stored one. The outcome is
   * `created`, `configured` or `unchanged`.
   */
  async apply(
    kind: KindRoute,
    name: ObjectName,
    manifest: object,
    options: WriteOptions = {},
  ): Promise<{ outcome: string; object: ApiObject }> {
    const path = objectPath(kind, name);
    const answer = await this.#transport.send({ method: 'PUT', path, query: options, body: manifest });
    const object = this.#transport.bodyOf<ApiObject>(answer, 'metadata', 'resource');
    return { outcome: String(answer.headers['muster-outcome']), object };
  }

  async delete(kind: KindRoute, name: ObjectName, options: DeleteOptions = {}): Promise<void> {
    await this.#write({ method: 'DELETE', path: objectPath(kind, name), query: options });
  }

  /** As `apply` for each, in few requests. A resourceVersion binds only a resource that exists. */
  applyEach<Item>(
    items: Iterable<Item>,
    manifestOf: (item: Item) => object,
    options: WriteOptions = {},
  ): AsyncGenerator<Attempt<Item, string>> {
    return writeInBulk(this.#transport, { path: '/v1/apply', query: options }, items, manifestOf);
  }

  /** As `delete` for each, in few requests. */
  deleteEach<Item extends ObjectName & Readonly<{ kind: Pick<Kind, 'name'> }>>(
    items: Iterable<Item>,
    options: DeleteOptions = {},
  ): AsyncGenerator<Attempt<Item, string>> {
    return writeInBulk(this.#transport, { path: '/v1/delete', query: options }, items, ({ kind, namespace, name }) => ({
      kind: kind.name,
      metadata: { namespace, name },
    }));
  }

  watchObjects(
    kind: KindRoute,
    { namespace, ...query }: Filter = {},
    options: WatchOptions = {},
  ): AsyncGenerator<Signal<ApiObject>> {
    const request = { path: collectionPath(kind, namespace), query: { ...query, watch: true } };
    return follow(this.#transport, request, options);
  }

  /** The services whose work is out of date now. */
  stale(): Promise<Staleness[]> {
    return this.#transport.items({ path: '/v1/stale' });
  }

  /** Each workload's latest event. */
  health(filter: Filter = {}): Promise<HealthEvent[]> {
    return this.#transport.items({ path: '/v1/health', query: filter });
  }

  /** Each workload's latest event, or with `since` the changes since then, and then every change. */
  watch(filter: Filter & { since?: string } = {}, options: WatchOptions = {}): AsyncGenerator<Signal<WatchedEvent>> {
    return follow(this.#transport, { path: '/v1/events', query: filter }, options);
  }

  services(filter: Pick<Filter, 'namespace' | 'service'> = {}): Promise<ServiceHealth[]> {
    return this.#transport.items({ path: '/v1/services', query: filter });
  }

  watchServices(
    { namespace, service }: Filter = {},
    options: WatchOptions = {},
  ): AsyncGenerator<Signal<ServiceHealth>> {
    return follow(this.#transport, { path: '/v1/services', query: { namespace, service, watch: true } }, options);
  }

  /** Oldest first. */
  async history(workload: ObjectName): Promise<HealthEvent[]> {
    return this.#transport.items({ path: `${workloadPath(workload)}/history` });
  }

  /** Health, repairs, maintenances and incidents, oldest first. */
  timeline(namespace: string, query: Interval & Pick<Filter, 'service'>): Promise<Page<HistoryEntry>> {
    return this.#answer({ path: `/v1/namespaces/${segment(namespace)}/history`, query }, 'items');
  }

  availability(query: Interval & Pick<Filter, 'namespace' | 'service'>): Promise<AvailabilityReport[]> {
    return this.#transport.items({ path: '/v1/availability', query });
  }

  audit(query: Interval & Pick<Filter, 'namespace'>): Promise<Page<AuditEntry>> {
    return this.#answer({ path: '/v1/audit', query }, 'items');
  }

  /** Whether traffic has left the workloads of a maintenance. */
  drain(maintenance: ObjectName): Promise<Drain> {
    return this.#answer(
      { path: `${objectPath({ plural: 'maintenances', namespaced: true }, maintenance)}/drain` },
      'drained',
    );
  }

  /** Why the workload gets no traffic or no repair, and what would change that. */
  async explain(workload: ObjectName): Promise<Explanation> {
    return this.#answer({ path: `${workloadPath(workload)}/explain` }, 'traffic');
  }

  /** Which mesh the namespace is in, or would be at its first use, and why. */
  async explainNamespace(namespace: string): Promise<NamespaceExplanation> {
    return this.#answer({ path: `/v1/namespaces/${segment(namespace)}/explain` }, 'claims');
  }

  dependencies(): Promise<ServiceDependencies[]> {
    return this.#transport.items({ path: '/v1/dependencies' });
  }

  /** The repairs that are under way across the fleet, and what holds others back. */
  repairs(): Promise<RepairsOverview> {
    return this.#answer({ path: '/v1/repairs' }, 'brake');
  }

  /** No repair starts and no step is sent until `resumeRepairs`. */
  pauseRepairs(reason?: string): Promise<{ brake: RepairBrake }> {
    return this.#answer({ method: 'POST', path: '/v1/repairs/pause', body: { reason } }, 'brake');
  }

  /** Ends a pause. Agents that fell silent together stay held. */
  resumeRepairs(): Promise<{ brake: RepairBrake }> {
    return this.#answer({ method: 'POST', path: '/v1/repairs/resume', body: {} }, 'brake');
  }

  /** Clears the attempts on a workload, and says how many policies had made any. */
  retryRepairs(workload: ObjectName): Promise<{ count: number }> {
    return this.#answer({ method: 'POST', path: `${workloadPath(workload)}/retry-repairs`, body: {} }, 'count');
  }

  /** What `releaseAgents` would set off now. */
  planRelease(): Promise<ReleasePlan> {
    return this.#answer({ path: '/v1/repairs/release' }, 'effects');
  }

  /** Takes the agents that fell silent together for lost, so that cleanup and repairs apply to their workloads. */
  releaseAgents(): Promise<ReleasePlan> {
    return this.#answer({ method: 'POST', path: '/v1/repairs/release', body: {} }, 'effects');
  }

  /** Has the workload's agent run one check, or all, now. */
  async runChecks(workload: ObjectName, check?: string): Promise<CheckResult[]> {
    return this.#transport.items({ method: 'POST', path: `${workloadPath(workload)}/run-checks`, body: { check } });
  }

  /** Sets a ttl check's result. Any other name that the agent does not run becomes a check of the writer's own. */
  async setCheck(
    workload: ObjectName,
    check: string,
    update: CheckUpdate,
    options: Omit<WriteOptions, 'dryRun'> = {},
  ): Promise<void> {
    const path = `${workloadPath(workload)}/checks/${segment(check)}`;
    await this.#write({ method: 'PUT', path, query: options, body: update });
  }

  async removeCheck(workload: ObjectName, check: string, options: Omit<WriteOptions, 'dryRun'> = {}): Promise<void> {
    await this.#write({ method: 'DELETE', path: `${workloadPath(workload)}/checks/${segment(check)}`, query: options });
  }

  /** The answer is the only place that ever shows the token's text. */
  createToken(body: TokenRequest): Promise<TokenInfo & { token: string }> {
    return this.#answer({ method: 'POST', path: '/v1/tokens', body }, 'token');
  }

  tokens(): Promise<TokenInfo[]> {
    return this.#transport.items({ path: '/v1/tokens' });
  }

  /** `id` is NAMESPACE/AGENT for an agent's credential. */
  async revokeToken(id: string): Promise<void> {
    await this.#write({ method: 'DELETE', path: `/v1/tokens/${id.split('/').map(segment).join('/')}` });
  }

  /** A web server that answers every request with a page must not pass for a gateway that stored the write. */
  async #write(request: Request): Promise<void> {
    const { status, body } = await this.#transport.send(request);
    if (status !== 204 && body === undefined) throw notAGateway(this.#transport.url, 'with no JSON');
  }

  async #answer<Body>(request: Request, field: keyof Body & string, noun?: string): Promise<Body> {
    return this.#transport.bodyOf(await this.#transport.send(request), field, noun);
  }
}
