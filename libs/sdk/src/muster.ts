import { readFileSync } from 'node:fs';
import { messageOf, MusterError, parseDuration } from '@muster/contracts/core';
import {
  abortSignal,
  callback,
  checkArgument,
  checkObject,
  checkOptions,
  countUpTo,
  flag,
  moment,
  setting,
  text,
} from './arguments.ts';
import { Client, waitFor, type SubscriptionSpec } from './client/index.ts';
import { LARGEST_BATCH } from './client/types.ts';
import { nameOf, routeOf } from './resources.ts';
import { viewService } from './service-view.ts';
import type {
  ApplyOptions,
  DeleteOptions,
  Delivery,
  HealthEvent,
  IncidentUpdate,
  ListOptions,
  Manifest,
  MusterOptions,
  RegisterOptions,
  Registration,
  Resource,
  ServiceView,
  ServiceViewOptions,
  SubscribeOptions,
  Subscription,
  SubscriptionOptions,
  WaitOptions,
  WatchOptions,
  WatchUpdate,
} from './types.ts';
import { formatSince, watch, watchIncidents } from './watch.ts';

const variable = (name: string): string | undefined => process.env[name] || undefined;

function readCa(file: string | undefined): string | undefined {
  try {
    return file === undefined ? undefined : readFileSync(file, 'utf8');
  } catch (cause) {
    throw new MusterError('usage', `MUSTER_CA: ${messageOf(cause)}; name the authority's certificate`, { cause });
  }
}

const SUBSCRIPTION = { namespace: text, service: text, workload: text, since: moment, ackWait: text };
const WRITER = { manager: text, takeOver: flag, dryRun: flag };
const WORKER = { signal: abortSignal, batchSize: countUpTo(LARGEST_BATCH), onDisconnect: callback };

const specOf = ({ service, workload, since, ackWait }: SubscriptionOptions): SubscriptionSpec => ({
  service,
  workload,
  since: formatSince(since),
  ackWait,
});

/** A client of Muster. It connects only when it is used, and whatever goes wrong is a `MusterError`. */
export class Muster {
  readonly #client: Client;
  readonly #options: MusterOptions;

  constructor(options: MusterOptions = {}) {
    checkOptions('new Muster', options, { url: setting, token: setting, ca: setting, natsUrl: setting });
    const {
      url = variable('MUSTER_URL'),
      token = variable('MUSTER_TOKEN'),
      ca = readCa(variable('MUSTER_CA')),
      natsUrl = variable('MUSTER_NATS_URL'),
    } = options;
    this.#options = { token, ca, natsUrl };
    this.#client = new Client({ url, token, ca });
  }

  /** `kind` is as in a manifest, such as `Workload`. */
  async get(kind: string, name: string, options: Pick<ListOptions, 'namespace'> = {}): Promise<Resource> {
    checkArgument('name', name, text);
    checkOptions('get', options, { namespace: text });
    return this.#client.get(routeOf(kind), { namespace: options.namespace ?? 'default', name });
  }

  async list(kind: string, options: ListOptions = {}): Promise<Resource[]> {
    checkOptions('list', options, { namespace: text, selector: text });
    return this.#client.list(routeOf(kind), { namespace: options.namespace, labelSelector: options.selector });
  }

  /** Creates or replaces a resource. If its metadata has a `resourceVersion`, that must be the stored one. */
  async apply(manifest: Manifest, options: ApplyOptions = {}): Promise<{ outcome: string; resource: Resource }> {
    checkOptions('apply', options, WRITER);
    const { kind, ...name } = nameOf(manifest);
    const { outcome, object } = await this.#client.apply(routeOf(kind), name, manifest, options);
    return { outcome, resource: object };
  }

  async delete(kind: string, name: string, options: DeleteOptions = {}): Promise<void> {
    checkArgument('name', name, text);
    checkOptions('delete', options, { ...WRITER, namespace: text, force: flag });
    const { namespace = 'default', ...writer } = options;
    await this.#client.delete(routeOf(kind), { namespace, name }, writer);
  }

  /** Settles once the selected workloads meet the goal. Rejects with the code `timeout`, and what is missing. */
  async wait(options: WaitOptions): Promise<void> {
    const selection = { namespace: text, workload: text, service: text, agent: text, selector: text };
    checkOptions('wait', options, { ...selection, for: text, timeout: text, signal: abortSignal });
    const { namespace = 'default', workload, service, agent, selector, timeout = '5m', signal } = options;
    checkArgument('for', options.for, text);
    if ((workload ?? service ?? agent ?? selector) === undefined)
      throw new MusterError('invalid', 'wait selects nothing; give workload, service, agent or selector');
    const filter = { namespace, workload, service, agent, labelSelector: selector };
    await waitFor(this.#client, filter, options.for, { timeoutMs: parseDuration(timeout), signal });
  }

  /** A snapshot, `synced`, then every change. The first connection must succeed; after that it resumes by itself. */
  watch(options: WatchOptions = {}): AsyncGenerator<WatchUpdate, void> {
    return watch(this.#client, options);
  }

  /** The stored incidents, `synced`, then each change of one. After a break it starts over, with `reset`. */
  watchIncidents(options: Pick<WatchOptions, 'namespace' | 'signal'> = {}): AsyncGenerator<IncidentUpdate, void> {
    return watchIncidents(this.#client, options);
  }

  /** Keeps track of the instances that should get a service's traffic. Settles once it knows them. */
  viewService(service: string, options: ServiceViewOptions = {}): Promise<ServiceView> {
    return viewService(this.#client, service, options);
  }

  /**
   * Works on a durable subscription, which it creates if need be, until the signal aborts. Each event is handled at
   * least once, and in order however many workers share the name. If `handle` throws, this rejects with that error,
   * and the event stays next in line.
   */
  async subscribe(
    name: string,
    handle: (event: HealthEvent, delivery: Delivery) => unknown,
    options: SubscribeOptions = {},
  ): Promise<void> {
    checkArgument('name', name, text);
    checkArgument('handle', handle, callback);
    checkOptions('subscribe', options, { ...SUBSCRIPTION, ...WORKER });
    const { namespace, signal, batchSize, onDisconnect } = options;
    const { subscriptions } = this.#client;
    await subscriptions.work(
      await subscriptions.ensure({ namespace, name }, specOf(options)),
      ({ event: { gap = false, ...event }, attempt }) => handle(event, { attempt, gap }),
      { signal, batchSize, onDisconnect },
    );
  }

  /** From now on events wait for its workers. Safe to repeat: one that exists keeps its place. */
  async createSubscription(name: string, options: SubscriptionOptions = {}): Promise<Subscription> {
    checkArgument('name', name, text);
    checkOptions('createSubscription', options, SUBSCRIPTION);
    const { namespace } = options;
    return (await this.#client.subscriptions.create({ namespace, name }, specOf(options))).info;
  }

  /** Without a namespace, all that the token may see. */
  async listSubscriptions(options: Pick<SubscriptionOptions, 'namespace'> = {}): Promise<Subscription[]> {
    checkOptions('listSubscriptions', options, { namespace: text });
    return this.#client.subscriptions.list(options.namespace);
  }

  async deleteSubscription(name: string, options: Pick<SubscriptionOptions, 'namespace'> = {}): Promise<void> {
    checkArgument('name', name, text);
    checkOptions('deleteSubscription', options, { namespace: text });
    await this.#client.subscriptions.delete({ namespace: options.namespace, name });
  }

  /** Makes this process a workload that reports for itself. Settles once it is registered. */
  async register(options: RegisterOptions): Promise<Registration> {
    checkObject('register', options);
    // The bus's code is many times the size of the rest.
    const { register } = await import('./register.ts');
    return register(this.#options, options);
  }
}
