import type { IncidentCause, RemediationPolicy } from '@muster/contracts';
import { SECOND, tryParseDuration } from '@muster/contracts/core';
import { isMassSilence } from '@muster/domain/health';
import { findCondition } from '@muster/domain/model';
import { selects } from '@muster/domain/remediation';
import { causeKey, causeOf, serviceKey } from './causes.ts';
import { VANISHED_MS, type Casualty, type Fleet, type Loss, type ServiceTally } from './fleet.ts';
import { serviceOf, type DependencyGraph } from './graph.ts';
import type { Silences } from './silences.ts';

/** A policy's status trails its targets' health by a moment. */
const SETTLING_MS = 2 * SECOND;
const LONGEST_REASON = 200;

/** Something that is wrong now. */
export interface Outage {
  readonly key: string;
  readonly cause: IncidentCause;
  readonly summary: string;
  readonly since: number;
  /** When it has lasted long enough for an incident. */
  readonly dueAt: number;
  readonly isCritical: boolean;
  readonly silencedBy: string;
  /** Of a host: the key that the loss of its zone has. */
  readonly zoneKey?: string;
  /** The deepest outage that explains it, if another does. */
  readonly root: Outage | undefined;
}

export interface OutageFacts {
  readonly fleet: Fleet;
  readonly graph: DependencyGraph;
  readonly silences: Silences;
  /** At least those that have given up on a target, or that their budget has stopped. */
  readonly repairPolicies: Iterable<RemediationPolicy>;
  /** The services of Muster that have no leader. */
  readonly lapsed: readonly Readonly<{ name: string; since: number; message: string }>[];
  /** The keys of the causes that have an Incident. Where two outages explain a third, such a one is preferred. */
  readonly known: Pick<ReadonlySet<string>, 'has'>;
  /** From the survey before. Without it, what is not stored is taken to begin now. */
  readonly beginnings: ReadonlyMap<string, number> | undefined;
  readonly alertAfterMs: number;
  readonly now: number;
}

type Draft = Omit<Outage, 'key' | 'dueAt' | 'root'> & Partial<Pick<Outage, 'dueAt'>> & { readonly parent?: Outage };

export const alertAfterOf = (
  key: string,
  { graph, alertAfterMs }: Pick<OutageFacts, 'graph' | 'alertAfterMs'>,
): number => tryParseDuration(graph.policies.get(key)?.spec.alertAfter ?? '') ?? alertAfterMs;

/** All that is wrong, by `causeKey`, and when that changes though no fact does. */
export const findOutages = (facts: OutageFacts): Readonly<Pick<Survey, 'outages' | 'beginnings' | 'wakeAt'>> =>
  new Survey(facts);

/** Goes from the deepest causes to their effects, so that each outage finds what explains it already there. */
class Survey {
  readonly outages = new Map<string, Outage>();
  readonly beginnings = new Map<string, number>();
  wakeAt: number;

  constructor(private readonly facts: OutageFacts) {
    this.wakeAt = facts.silences.changeAt;
    this.#findLapses();
    this.#findLosses();
    this.#findServices();
    for (const policy of facts.repairPolicies) this.#findRepairTrouble(policy);
  }

  #add({ parent, ...draft }: Draft): Outage {
    const key = causeKey(draft.cause);
    const dueAt = draft.dueAt ?? draft.since + alertAfterOf(key, this.facts);
    const outage = this.outages.get(key) ?? { ...draft, key, dueAt, root: parent?.root ?? parent };
    this.outages.set(key, outage);
    return outage;
  }

  /** When something began that each survey since has found. */
  #since(what: string, estimate?: () => number | undefined): number {
    const since = this.facts.beginnings?.get(what) ?? estimate?.() ?? this.facts.now;
    this.beginnings.set(what, since);
    return since;
  }

  /** Parts of Muster that are down together have most likely lost one host. */
  #findLapses(): void {
    const { lapsed, known } = this.facts;
    const drafts = lapsed.map(({ name, since, message }) => ({
      cause: causeOf('muster', '', name),
      summary: `Muster's ${message}`,
      since,
      isCritical: true,
      silencedBy: '',
    }));
    const first = drafts.find(({ cause }) => known.has(causeKey(cause))) ?? drafts[0];
    const parent = first && this.#add(first);
    for (const draft of drafts) this.#add({ ...draft, parent });
  }

  #findLosses(): void {
    const { fleet, silences } = this.facts;
    const byZone = new Map<string, Loss[]>();
    for (const loss of fleet.losses.values()) {
      const inZone = byZone.get(loss.zone) ?? [];
      if (loss.cause.type === 'host') inZone.push(loss);
      else this.#addLoss(loss, `Muster's ${loss.cause.name} does not report`);
      if (inZone.length === 1) byZone.set(loss.zone, inZone);
    }
    for (const [name, losses] of byZone) {
      const hosts = fleet.hostsIn(name);
      const isWhole = name !== '' && hosts > 1 && losses.length >= hosts;
      const covers = losses.map(({ casualties }) => silences.over(casualties.values()));
      const parent =
        isWhole || isMassSilence(losses.length, hosts)
          ? this.#add({
              cause: causeOf('zone', '', name),
              summary: `${losses.length} of the ${hosts} hosts ${name === '' ? 'without a zone' : `in ${name}`} are lost`,
              since: losses.reduce((latest, { since }) => Math.max(latest, since), 0),
              isCritical: true,
              silencedBy: covers.includes('') ? '' : (covers[0] ?? ''),
            })
          : undefined;
      for (const loss of losses)
        this.#addLoss(loss, `The host ${loss.cause.namespace}/${loss.cause.name} is lost`, parent);
    }
  }

  #addLoss({ cause, zone, since, casualties }: Loss, summary: string, parent?: Outage): void {
    const silencedBy = this.facts.silences.over(casualties.values());
    const zoneKey = cause.type === 'host' ? causeKey(causeOf('zone', '', zone)) : undefined;
    this.#add({ cause, summary, since, isCritical: cause.type !== 'host', silencedBy, zoneKey, parent });
  }

  #findServices(): void {
    const { graph, fleet, known } = this.facts;
    /** For each service, the root of its own outage or of one in what it depends on. */
    const roots = new Map<string, Outage>();
    for (const [key, dependencies] of graph.services) {
      const candidates = dependencies.flatMap((other) => roots.get(other) ?? []);
      const dependency = candidates.find((root) => known.has(root.key)) ?? candidates[0];
      const own = this.#findService(key, dependency);
      const root = own?.root ?? own ?? dependency;
      if (root) roots.set(key, root);
    }
    for (const key of fleet.troubled) if (!graph.services.has(key)) this.#findService(key, undefined);
  }

  #findService(key: string, dependency: Outage | undefined): Outage | undefined {
    const { fleet, graph, silences } = this.facts;
    const tally = fleet.services.get(key);
    if (!tally || tally.instances === 0) return this.#findEmptyService(key, tally, dependency);
    const { namespace, name, instances, out } = tally;
    const [routable, needed] = [instances - out.size, graph.needed(key, instances)];
    if (name === '' || routable >= needed) {
      fleet.forgetCleanups(key);
      return undefined;
    }

    // It went down with the instance that was one too many. If it has too few in all, nothing says since when.
    const since = this.#since(
      key,
      () => Float64Array.from(out.values(), (each) => each.since).sort()[Math.max(0, instances - needed)],
    );
    const [first] = out.values();
    const example = first ? `; ${first.workload} is ${first.state}: ${first.reason.slice(0, LONGEST_REASON)}` : '';
    return this.#add({
      cause: causeOf('service', namespace, name),
      summary: `${namespace}/${name} has ${routable} of ${instances} instances routable, and needs ${needed}${example}`,
      since,
      isCritical: true,
      silencedBy: silences.over(first ? out.values() : [wholeService(namespace, name)]),
      parent: this.#lossBehind(tally, needed - routable) ?? dependency,
    });
  }

  /** The loss that took the most of its instances, if it would be up but for those that were lost. */
  #lossBehind({ lostWith, cleanedUp }: ServiceTally, lacking: number): Outage | undefined {
    const losses = [...lostWith, ...cleanedUp].filter(([key]) => this.outages.has(key)).sort(([, a], [, b]) => b - a);
    const lost = losses.reduce((sum, [, instances]) => sum + instances, 0);
    return lost >= lacking ? this.outages.get(losses[0]?.[0] ?? '') : undefined;
  }

  #findEmptyService(key: string, tally: ServiceTally | undefined, dependency: Outage | undefined): Outage | undefined {
    const { fleet, graph, silences, now } = this.facts;
    const policy = graph.policies.get(key);
    const retiredAt = (tally?.vanishedAt ?? -Infinity) + VANISHED_MS;
    if (policy ? graph.needed(key, 0) === 0 : now >= retiredAt) {
      fleet.forget(key);
      return undefined;
    }
    if (!policy) this.wakeAt = Math.min(this.wakeAt, retiredAt);
    const [namespace, name] = policy
      ? [policy.metadata.namespace, serviceOf(policy)]
      : [tally?.namespace ?? '', tally?.name ?? ''];
    return this.#add({
      cause: causeOf('service', namespace, name),
      summary: `${namespace}/${name} has no instances`,
      since: this.#since(key, () => tally?.vanishedAt),
      isCritical: true,
      silencedBy: silences.over([wholeService(namespace, name)]),
      parent: (tally && this.#lossBehind(tally, graph.needed(key, 1))) ?? dependency,
    });
  }

  /** It belongs to another incident if outages explain all of its targets that are out. */
  #findRepairTrouble(policy: RemediationPolicy): void {
    const { namespace, name } = policy.metadata;
    const { conditions, cases } = policy.status;
    const add = (
      type: 'repairs-exhausted' | 'repairs-stopped',
      targets: Casualty[],
      draft: Pick<Draft, 'summary' | 'since'>,
    ): void => {
      const parents = targets.map(
        ({ service, lostWith = '' }) => this.outages.get(serviceKey(namespace, service)) ?? this.outages.get(lostWith),
      );
      const parent = parents.includes(undefined) ? undefined : parents[0];
      const silencedBy = this.facts.silences.over(targets.length > 0 ? targets : [wholeService(namespace, '')]);
      const cause = causeOf(type, namespace, name);
      // While an outage ends, the policy may stay stuck for a time, which is no news.
      const waitMs = type === 'repairs-stopped' ? this.facts.alertAfterMs : SETTLING_MS;
      const dueAt = (parent ? draft.since : this.#since(causeKey(cause))) + waitMs;
      this.#add({ ...draft, cause, dueAt, isCritical: false, silencedBy, parent });
    };
    const exhausted = findCondition(conditions, 'Exhausted');
    const allowed = findCondition(conditions, 'RemediationAllowed');
    const targets = this.#targetsOut(policy);
    if (exhausted?.status === 'True') {
      const tried = new Set(cases.map(({ workload }) => workload));
      const since = Date.parse(exhausted.since);
      const summary = `The policy ${namespace}/${name} is out of attempts: ${exhausted.message}`;
      add(
        'repairs-exhausted',
        targets.filter(({ workload }) => tried.has(workload)),
        { summary, since },
      );
    }
    if (allowed?.reason === 'TooManyUnhealthy') {
      const summary = `The policy ${namespace}/${name} is stopped by its budget`;
      add('repairs-stopped', targets, { summary, since: Date.parse(allowed.since) });
    }
  }

  #targetsOut(policy: RemediationPolicy): Casualty[] {
    const { services, troubled } = this.facts.fleet;
    return [...troubled]
      .filter((key) => key.startsWith(`${policy.metadata.namespace}/`))
      .flatMap((key) => [...(services.get(key)?.out.values() ?? [])])
      .filter((casualty) => casualty.state !== 'maintenance' && selects(policy, casualty));
  }
}

/** Stands for a service where no one workload is at fault. */
const wholeService = (namespace: string, service: string): Casualty => ({
  ...{ namespace, service, workload: '', agent: '', labels: {} },
  ...{ state: '', reason: '', since: 0, lostWith: undefined },
});
