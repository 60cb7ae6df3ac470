import { kinds, type Kind } from '@muster/contracts';
import { hasCode } from '@muster/contracts/core';
import type { ApiObject } from '@muster/sdk/client/types';
import type { Dice } from './dice.ts';
import { FLEET_NAMESPACE } from './history.ts';
import type { Stage } from './stage.ts';

const LEDGER = 'ledger';
const LEDGER_KEYS = 400;
export const WEBHOOK_SECRET = 'whsec_Y2hhb3NjaGFvc2NoYW9zY2hhb3NjaGFvcw==';
const MESHES = ['mesh-a', 'mesh-b'];
const TEAMS = Array.from({ length: 8 }, (_, index) => `team-${index}`);

export interface Policy {
  readonly name: string;
  readonly targets: readonly string[];
  readonly maxUnhealthy: number;
  readonly maxInFlight: number;
}

type Name = Readonly<{ namespace: string; name: string }>;

/** A gateway's client, or what stands in for one. */
export interface Api {
  apply(kind: Kind, name: Name, manifest: object): Promise<unknown>;
  delete(kind: Kind, name: Name): Promise<unknown>;
  list(kind: Kind, filter?: Partial<Name>): Promise<Record<'metadata' | 'spec' | 'status', ApiObject['spec']>[]>;
}

/** Writes through the gateways: the policies, a ledger of declared workloads, and two rolls that want the same teams. */
export class Operator {
  readonly #dice: Dice;
  /** A write that timed out may land at any time until the faults heal, so each key is written once between reads. */
  #unwritten: string[] = [];
  #values = 0;
  readonly #pending = new Set<Promise<unknown>>();
  /** A destroyed store must not be followed by the acknowledgement of a write to it. */
  #store = 0;
  #isSetUp = false;
  readonly #declared: (() => Promise<void>)[] = [];

  constructor(
    private readonly stage: Pick<Stage, 'dice' | 'note' | 'abort'>,
    private readonly clients: readonly Api[],
    private readonly policies: readonly Policy[],
    /** For a second step of each repair. */
    private readonly webhookUrl?: string,
  ) {
    this.#dice = stage.dice.named('operator');
    for (const policy of policies) stage.note({ type: 'policy', ...policy });
    if (webhookUrl !== undefined) this.declare(kinds.Webhook, 'repair', { url: webhookUrl, secret: WEBHOOK_SECRET });
  }

  /** Adds to what `setUp` applies. */
  declare(kind: Kind, name: string, spec: object, onApplied?: () => void): void {
    this.#declared.push(() => this.#apply(kind, FLEET_NAMESPACE, name, spec).then(onApplied));
    this.#isSetUp = false;
  }

  /** The dependent service has a policy of its name. */
  declareDependency(dependent: string, service: string): void {
    this.declare(kinds.ServicePolicy, dependent, { dependsOn: [service] });
    this.stage.note({ type: 'dependency', policy: dependent, service });
  }

  noteLoss(): void {
    this.#store++;
    this.#isSetUp = false;
    this.stage.note({ type: 'store-lost' });
  }

  /** Applies what a pipeline would, at first and after a lost store. */
  async setUp(): Promise<void> {
    if (this.#isSetUp) return;
    for (const apply of this.#declared) await apply();
    for (const { name, maxUnhealthy, maxInFlight } of this.policies) {
      await this.#apply(kinds.RemediationPolicy, FLEET_NAMESPACE, name, {
        ...{ maxUnhealthy, maxInFlight, maxAttempts: 'unlimited', backoff: '1s', stableAfter: '2s' },
        selector: { matchLabels: { policy: name } },
        unhealthyConditions: [
          { type: 'Live', status: 'False', timeout: '500ms' },
          { type: 'Connected', status: 'False', timeout: '5s' },
        ],
        steps: [
          { agent: { action: 'restart' }, timeout: '3s' },
          ...(this.webhookUrl === undefined ? [] : [{ webhook: { name: 'repair' }, timeout: '3s' }]),
        ],
      });
    }
    for (const namespace of MESHES) await this.#apply(kinds.Mesh, namespace, 'main', {});
    for (const team of TEAMS) await this.#apply(kinds.Namespace, '', team, {});
    for (const namespace of MESHES) await this.#apply(kinds.MemberRoll, namespace, 'default', { members: TEAMS });
    this.#isSetUp = true;
  }

  change(): void {
    for (const work of [this.#writeLedger(), this.#writeRoll(), this.#readRolls()]) {
      const done = work.catch((error: unknown) => hasCode(error, 'unavailable') || this.stage.abort(error));
      this.#pending.add(done);
      void done.then(() => this.#pending.delete(done));
    }
  }

  /** Notes what the ledger holds. */
  async audit(): Promise<void> {
    await Promise.all(this.#pending);
    const entries = await this.#client.list(kinds.Workload, { namespace: LEDGER });
    const values = entries.map(
      ({ metadata }) => [String(metadata.name), (metadata.labels as { value: string }).value] as const,
    );
    this.stage.note({ type: 'read', values: Object.fromEntries(values) });
    this.#unwritten = Array.from({ length: LEDGER_KEYS }, (_, index) => `entry-${index}`);
  }

  get #client(): Api {
    return this.#dice.pick(this.clients);
  }

  async #writeLedger(): Promise<void> {
    const [key] = this.#unwritten.splice(this.#dice.between(0, Math.max(0, this.#unwritten.length - 1)), 1);
    if (key === undefined) return;
    const value = this.#dice.chance(20) ? null : String(++this.#values);
    const store = this.#store;
    let acknowledged = false;
    try {
      if (value === null) await this.#client.delete(kinds.Workload, { namespace: LEDGER, name: key });
      else await this.#apply(kinds.Workload, LEDGER, key, { address: '198.51.100.1' }, { value });
      acknowledged = store === this.#store;
    } catch (error) {
      if (!hasCode(error, 'not-found')) throw error;
      // It is as good a promise that the key is absent.
      acknowledged = value === null && store === this.#store;
    } finally {
      this.stage.note({ type: 'write', key, value, acknowledged });
    }
  }

  async #writeRoll(): Promise<void> {
    if (!this.#dice.chance(20)) return;
    const members = TEAMS.filter(() => this.#dice.chance(60));
    await this.#apply(kinds.MemberRoll, this.#dice.pick(MESHES), 'default', { members });
  }

  async #readRolls(): Promise<void> {
    const rolls = await this.#client.list(kinds.MemberRoll);
    this.stage.note({
      type: 'members',
      wanted: rolls.flatMap(({ spec }) => (spec.members ?? []) as string[]),
      admitted: rolls.flatMap(({ status }) => (status.configuredMembers ?? []) as string[]),
    });
  }

  async #apply(kind: Kind, namespace: string, name: string, spec: object, labels = {}): Promise<void> {
    const manifest = { apiVersion: 'muster.dev/v1', kind: kind.name, metadata: { name, labels }, spec };
    await this.#client.apply(kind, { namespace, name }, manifest);
  }
}
