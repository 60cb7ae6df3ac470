import { AgentSpec, identityTokens, type Claim, type Identity } from '@muster/contracts';
import { MusterError } from '@muster/contracts/core';
import { AGENT_LIMITS } from '@muster/domain/model';
import {
  RateLimiter,
  type Allowance,
  type Clock,
  type Context,
  type Counter,
  type Rate,
} from '@muster/platform/runtime';

/** Why one agent cannot have all of these workloads, if it cannot. */
export function excessOf(claims: readonly Claim[]): string | undefined {
  const { workloads, specBytes } = AGENT_LIMITS;
  if (claims.length > workloads) {
    return `an agent has at most ${workloads} workloads; spread these ${claims.length} over several`;
  }
  const bytes = AgentSpec.encode({ claims, serviceAccount: '', refusesRemoteExec: false }).length;
  if (bytes <= specBytes) return undefined;
  const cause = `an agent's workloads take at most ${specBytes / 1024} KiB, and these take ${Math.ceil(bytes / 1024)}`;
  return `${cause}; spread them over several agents`;
}

/** Refuses an agent's requests of one sort beyond its share, so that they cost the others nothing. */
export class AgentLimiter {
  readonly #limiter: RateLimiter;
  readonly #clock: Clock;
  readonly #refusals: Counter<'kind'>;

  constructor(
    { scope, metrics }: Context,
    private readonly sort: string,
    private readonly rate: Rate,
  ) {
    this.#limiter = new RateLimiter(scope, rate);
    this.#clock = scope.clock;
    this.#refusals = metrics.counter('agent_refusals_total', "Requests beyond an agent's limits", ['kind']);
  }

  allowanceOf(agent: Identity): Allowance {
    return this.#limiter.allowanceOf(identityTokens(agent));
  }

  /** Throws a refusal at once. */
  pass<T>(agent: Identity, cost: number, work: () => Promise<T>, allowance = this.allowanceOf(agent)): Promise<T> {
    if (allowance.underWay >= AGENT_LIMITS.requests) {
      throw this.#refusal(agent, `has ${AGENT_LIMITS.requests} ${this.sort} under way; wait for their answers`);
    }
    if (!allowance.take(this.rate, this.#clock.monotonic(), cost)) {
      const cure = 'look for a check that flaps or a file that keeps changing; what is refused is sent again';
      throw this.#refusal(agent, `is over its limit of ${this.rate.perSecond} ${this.sort} a second; ${cure}`);
    }
    const answer = work();
    const release = (): number => allowance.underWay--;
    allowance.underWay++;
    answer.then(release, release);
    return answer;
  }

  #refusal({ namespace, name }: Identity, what: string): MusterError {
    this.#refusals.inc({ kind: this.sort });
    return new MusterError('unavailable', `the agent ${namespace}/${name} ${what}`);
  }
}
