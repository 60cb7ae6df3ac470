import { excessOf } from '@muster/agent/server';
import type { Claim } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import { bareDocument, formatProblem, translateConsul, type RegisteredCheck } from '@muster/domain/manifests';
import type { Logger } from '@muster/platform/runtime';
import { claimOf } from '../config/claims.ts';
import type { AgentConfig } from '../config/load.ts';
import { readRegistrations, writeRegistrations, type Registrations } from './registry-file.ts';

type Service = Registrations['services'][number];
type Verdict = Readonly<{ claim: Claim; refusal?: undefined } | { claim?: undefined; refusal: MusterError }>;

/** The node's checks count for each service, and run in a workload of their own too, so that they need none. */
const NODE: Service = { id: '_node', definition: { id: '_node', name: 'node' } };

function translate(
  service: Service,
  checks: readonly RegisteredCheck[],
  { defaults, allowApiExec }: AgentConfig,
): Verdict {
  const file = { service: service.definition, checks: checks.map(({ definition }) => definition) };
  const {
    workloads: [workload],
    errors,
  } = translateConsul([bareDocument(file)]);
  if (!workload) return { refusal: new MusterError('invalid', errors.map(formatProblem).join('\n')) };
  if (!allowApiExec && workload.checks.some(({ exec }) => exec)) {
    const cure = "say allowApiExec: true in the agent's file, if every user of this host may run commands as the agent";
    return { refusal: new MusterError('forbidden', `a check of ${service.id} would run a command; ${cure}`) };
  }
  const consul = { ...workload.consul, maintenance: service.maintenance };
  const entry = {
    ...workload.written,
    checks: workload.checks,
    consul,
    ...(service.id === NODE.id && { service: '' }),
  };
  return { claim: claimOf(entry, { ...defaults, hostAddress: defaults.hostAddress ?? '127.0.0.1' }) };
}

/** What applications have registered through Consul's API, and the claims that follow from it. */
export class Registry {
  #current: Registrations;
  #written: AgentConfig | undefined;
  /** By all that each was made from, so that a registration translates one service and not all. */
  #verdicts = new Map<string, Verdict>();

  constructor(
    private readonly path: string,
    private readonly log: Logger,
  ) {
    this.#current = readRegistrations(path);
  }

  get current(): Registrations {
    return this.#current;
  }

  /** A service that the files no longer allow is left out, and stays in the registry. */
  readonly extend = (written: AgentConfig): AgentConfig => {
    const verdicts = this.#evaluate(this.#current, written);
    for (const { refusal } of written === this.#written ? [] : verdicts.values())
      if (refusal) this.log.warn({ reason: refusal.message }, 'a registered service is left out');
    this.#written = written;
    return { ...written, claims: [...written.claims, ...[...verdicts.values()].flatMap(({ claim }) => claim ?? [])] };
  };

  /** Has the change on disk, or throws why it cannot be made. */
  change(changes: Partial<Registrations>): void {
    const next = { ...this.#current, ...changes };
    const written = this.#written;
    if (!written) throw new MusterError('unavailable', 'the agent is starting; try again');
    const before = this.#evaluate(this.#current, written);
    const after = this.#evaluate(next, written);
    for (const [id, verdict] of after) if (verdict.refusal && !before.get(id)?.refusal) throw verdict.refusal;
    const excess = excessOf([...written.claims, ...[...after.values()].flatMap(({ claim }) => claim ?? [])]);
    if (excess !== undefined) throw new MusterError('invalid', excess);
    writeRegistrations(this.path, next);
    this.#current = next;
  }

  /** By the id of each service. */
  #evaluate({ services, checks, maintenance }: Registrations, written: AgentConfig): Map<string, Verdict> {
    const byService = new Map<string | undefined, RegisteredCheck[]>();
    for (const check of checks) byService.set(check.serviceId, [...(byService.get(check.serviceId) ?? []), check]);
    const ofNode = byService.get(undefined) ?? [];
    const taken = new Set(written.claims.flatMap(({ name, spec }) => [name, spec.consul?.id ?? name]));
    const known = this.#verdicts;
    this.#verdicts = new Map();

    const verdictOf = (given: Service): Verdict => {
      const service = { ...given, maintenance: given.maintenance ?? maintenance };
      const own = [...(byService.get(service.id) ?? []), ...ofNode];
      const key = JSON.stringify([service, own, written.defaults, written.allowApiExec]);
      const verdict = known.get(key) ?? translate(service, own, written);
      this.#verdicts.set(key, verdict);
      if (!verdict.claim || !(taken.has(service.id) || taken.has(verdict.claim.name))) return verdict;
      return {
        refusal: new MusterError(
          'conflict',
          `${service.id} is in the agent's files; change it there, or use another ID`,
        ),
      };
    };
    return new Map(
      [...services, ...(ofNode.length > 0 ? [NODE] : [])].map((service) => [service.id, verdictOf(service)]),
    );
  }
}
