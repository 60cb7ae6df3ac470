import type { Incident, Remediation } from '@muster/contracts';
import { compareText, isSame, MINUTE, SECOND } from '@muster/contracts/core';
import { causeKey, serviceKey } from './causes.ts';
import { alertAfterOf, type Outage, type OutageFacts } from './outages.ts';
import {
  openIncident,
  resolve,
  whileDown,
  whileRecovering,
  withDeeperCause,
  withEffects,
  withRepairs,
  type Identity,
} from './record.ts';

/** A recovery must hold for as long as the outage had to last, within these bounds. */
const HOLD_MS = { least: 10 * SECOND, most: MINUTE };
/** An incident that began longer than this before an outage was not caused by it. */
const LATEST_CAUSE_MS = 5 * MINUTE;

export interface IncidentFacts extends Pick<OutageFacts, 'graph' | 'alertAfterMs' | 'now'> {
  readonly outages: ReadonlyMap<string, Outage>;
  /** Those that are not resolved. */
  readonly incidents: readonly Incident[];
  identify(outage: Outage): Identity;
  repairsOf(incident: Incident): readonly Remediation[];
}

export interface Review {
  /** Each Incident that is new or has changed. */
  readonly changes: readonly Readonly<{ before: Incident | undefined; after: Incident }>[];
  readonly wakeAt: number;
}

/** Gives each outage that is due one Incident, which is that of its root, and ends those whose cause has recovered. */
export function reviewIncidents(facts: IncidentFacts): Review {
  const review = new Reviewer(facts);
  const stored = new Map(facts.incidents.map((incident) => [incident.metadata.uid, incident]));
  const changes = [...review.byCause.values(), ...review.ended]
    .map((incident) => ({
      before: stored.get(incident.metadata.uid),
      after: withRepairs(incident, facts.repairsOf(incident)),
    }))
    .filter(({ before, after }) => !isSame(before, after));
  return { changes, wakeAt: review.wakeAt };
}

const isPaged = ({ status }: Incident): boolean => status.paged !== '';
const pagedAndOldestFirst = (a: Incident, b: Incident): number =>
  Number(isPaged(b)) - Number(isPaged(a)) || compareText(a.status.started, b.status.started);

class Reviewer {
  readonly byCause = new Map<string, Incident>();
  readonly ended: Incident[] = [];
  wakeAt = Infinity;
  /** For each affected service, the key of the cause whose incident lists it. A host may stay lost long after its services are back. */
  readonly #listedUnder = new Map<string, string>();

  constructor(private readonly facts: IncidentFacts) {
    const { outages, incidents, now } = facts;
    for (const incident of incidents.toSorted(pagedAndOldestFirst)) this.#takeIn(incident);
    const groups = new Map<Outage, Outage[]>();
    for (const outage of outages.values()) {
      const root = outage.root ?? outage;
      const group = groups.get(root) ?? [];
      groups.set(root, group);
      // What has two causes stays with the one that took it first.
      const isTaken = outage !== root && (this.#listedUnder.get(outage.key) ?? root.key) !== root.key;
      if (!isTaken) group.push(outage);
    }
    for (const [root, group] of groups) this.#settle(root, group);
    for (const [key, incident] of this.byCause) {
      const outage = outages.get(key);
      if (outage) this.byCause.set(key, whileDown(incident, outage, now));
    }
  }

  #takeIn(stored: Incident): void {
    const { outages, now } = this.facts;
    const key = causeKey(stored.status.cause);
    // Two leaders may each have opened one.
    if (this.byCause.has(key)) return void this.ended.push(resolve(stored, now, this.byCause.get(key)));
    const isDown = outages.has(key);
    const incident = isDown ? stored : whileRecovering(stored, now);
    const holdMs = Math.min(HOLD_MS.most, Math.max(HOLD_MS.least, alertAfterOf(key, this.facts)));
    if (!isDown && this.#hasCome(Date.parse(incident.status.recovered) + holdMs))
      return void this.ended.push(resolve(incident, now));
    this.byCause.set(key, incident);
    if (isDown && incident.status.cause.type !== 'service') return;
    for (const { namespace, service } of incident.status.affected)
      this.#listedUnder.set(serviceKey(namespace, service), key);
  }

  /** `group` holds the root, and all that it explains. */
  #settle(root: Outage, group: readonly Outage[]): void {
    const { now } = this.facts;
    const strays = group.filter(({ key }) => !this.byCause.has(key));
    // What a cause took down gets until its incident is resolved to follow it back up.
    const recovering = [this.#listedUnder.get(root.key), root.zoneKey].filter(
      (key = '') => !this.facts.outages.has(key),
    );
    const home = [root.key, ...recovering].find((key = '') => this.byCause.has(key));
    const isDue =
      home !== undefined || this.#hasCome(strays.reduce((first, { dueAt }) => Math.min(first, dueAt), Infinity));
    if (!isDue) return;

    const key = home ?? root.key;
    const rivals = key === root.key ? this.#rivalsOf(root, group) : [];
    const adopted = home === undefined ? rivals.shift() : undefined;
    const incident =
      this.byCause.get(key) ??
      (adopted ? withDeeperCause(adopted, root, now) : openIncident(root, this.facts.identify(root), now));
    for (const rival of rivals) this.ended.push(resolve(rival, now, incident));
    for (const { status } of adopted ? [adopted, ...rivals] : rivals) this.byCause.delete(causeKey(status.cause));
    const covered = group.filter((outage) => outage.key === key || !this.byCause.has(outage.key));
    this.byCause.set(key, withEffects(incident, covered, now));
  }

  /** The incidents that were opened for effects before their cause was noticed. No page is merged into a silence. */
  #rivalsOf(root: Outage, group: readonly Outage[]): Incident[] {
    const own = this.byCause.get(root.key);
    const isHeard = root.silencedBy === '' || (own !== undefined && isPaged(own));
    return group
      .flatMap(({ key }) => (key === root.key ? [] : (this.byCause.get(key) ?? [])))
      .filter(
        (rival) => Date.parse(rival.status.started) >= root.since - LATEST_CAUSE_MS && (isHeard || !isPaged(rival)),
      )
      .sort(pagedAndOldestFirst);
  }

  #hasCome(time: number): boolean {
    if (this.facts.now >= time) return true;
    this.wakeAt = Math.min(this.wakeAt, time);
    return false;
  }
}
