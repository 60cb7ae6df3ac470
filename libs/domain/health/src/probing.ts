import type { Check, CheckResult, LocationResult, ProbeFrom, Probing } from '@muster/contracts';
import { LONGEST_CHECK_MESSAGE, TOO_FEW_LOCATIONS, type Finding } from '@muster/domain/model';
import { succeeds, type Outcome } from './checks.ts';

/** `awaited`: a new leader has yet to hear from it. `retired`: it has long been silent. */
export type LocationState = 'live' | 'awaited' | 'silent' | 'retired';

export interface Locations {
  readonly live: Iterable<string>;
  stateOf(location: string): LocationState;
}

export type LocationReport = Readonly<{ location: string; results: readonly CheckResult[] }>;

interface ProbingFacts {
  readonly probeFrom: ProbeFrom;
  readonly checks: readonly Check[];
  readonly locations: Locations;
  readonly report: LocationReport | undefined;
  readonly before: Probing | undefined;
  /** What the locations came to before. */
  readonly stored: readonly Outcome[];
}

const SILENT = 'silent';

const namesOf = (results: readonly LocationResult[]): string =>
  [...new Set(results.map(({ location }) => location))].join(', ');

/** With none named, a location counts from its first prober until it is retired. */
function locationsOf({ probeFrom, locations, before }: ProbingFacts): readonly string[] {
  if (probeFrom.locations.length > 0) return probeFrom.locations;
  const known = before?.results.map(({ location }) => location).filter((name) => locations.stateOf(name) !== 'retired');
  return [...new Set([...locations.live, ...(known ?? [])])].sort();
}

/** A location that returns has no vote until it has reported, since its old result may be of long ago. */
function resultOf({ locations, report, before }: ProbingFacts, location: string, check: string): LocationResult {
  const isThere = ['live', 'awaited'].includes(locations.stateOf(location));
  const reported = report?.location === location ? report.results.find(({ name }) => name === check) : undefined;
  const stored = before?.results.find((each) => each.location === location && each.check === check);
  const { status = 'pending', message = '' } = isThere ? (reported ?? stored ?? {}) : { status: SILENT };
  return { location, check, status, message: status === 'passing' ? '' : message.slice(0, LONGEST_CHECK_MESSAGE) };
}

function vote(
  results: readonly LocationResult[],
  quorum: number,
  earlier: CheckResult | undefined,
): Omit<CheckResult, 'name'> {
  const those = (status: string): LocationResult[] => results.filter((result) => result.status === status);
  const from = (some: readonly LocationResult[]): string => `from ${namesOf(some)}: ${some[0]?.message ?? ''}`;
  const [failing, warning] = [those('failing'), those('warning')];
  if (failing.length >= quorum) return { status: 'failing', message: from(failing) };
  // Those that have yet to answer could still make it fail.
  if (!results.some(({ status }) => succeeds({ status }))) return earlier ?? { status: 'pending', message: '' };
  if (failing.length > 0) return { status: 'warning', message: `fails ${from(failing)}` };
  return warning.length > 0 ? { status: 'warning', message: from(warning) } : { status: 'passing', message: '' };
}

/** Makes one verdict for each check of what the locations have found. A silent one is never a failure of the target. */
export function evaluateProbing(facts: ProbingFacts): { probing: Probing; connected: Finding; outcomes: Outcome[] } {
  const { probeFrom, checks, stored } = facts;
  const locations = locationsOf(facts);
  const quorum = probeFrom.quorum || Math.floor(locations.length / 2) + 1;
  const byCheck = checks.map(({ name }) => locations.map((location) => resultOf(facts, location, name)));
  const results = byCheck.flat();
  const isBlind = byCheck.some((some) => some.filter(({ status }) => status !== SILENT).length < quorum);
  const outcomes = checks.map(({ name, role }, index) => {
    const earlier = stored.find((outcome) => outcome.name === name && !outcome.added);
    const { status, message } = isBlind
      ? { status: 'pending', message: '' }
      : vote(byCheck[index] ?? [], quorum, earlier);
    return { name, role, status, message };
  });
  const silent = namesOf(results.filter(({ status }) => status === SILENT));
  const cause = silent === '' ? `probers run at ${locations.length}` : `no prober reports from ${silent}`;
  const message = `it needs ${quorum} ${quorum === 1 ? 'location' : 'locations'}, and ${cause}`;
  const connected = isBlind ? { status: 'Unknown', reason: TOO_FEW_LOCATIONS, message } : { status: 'True' };
  return { probing: { quorum, results }, connected: { type: 'Connected', ...connected }, outcomes };
}
