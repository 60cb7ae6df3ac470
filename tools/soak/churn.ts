import { Reporter, type Introduction } from '@muster/agent/session';
import { Claim, type CheckResult } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import { Bus } from '@muster/platform/nats';
import { Host } from '@muster/platform/runtime';
import { busOptionsOf } from '../chaos/crowd.ts';
import type { Stage } from '../chaos/stage.ts';
import { SCRIPTED_CHECK, scriptedResult } from '../scripted-checks.ts';

const HOST_EVERY_MS = 4 * SECOND;
const HOSTS_PER_SERVICE = 3;
/** Longer than that, so that the lasting service always has an instance. */
const STEP_MS = 5 * SECOND;
export const POLICY = 'churn';

/** Each name that comes and goes holds the number of the host that brought it. It is too long for the decoder's cache of words. */
const nameOf = (host: number, suffix: string): string => `soak${host}-passing-${suffix}`;

/** The hosts that a text names. */
export const hostsIn = (text: string): number[] => [
  ...new Set(Array.from(text.matchAll(/soak(\d+)-/g), ([, host]) => Number(host))),
];

/** Hosts that join, change their workloads and results, and then leave or die. No name is used twice. */
export class Churn {
  hosts = 0;

  constructor(
    private readonly stage: Stage,
    private readonly token: string | undefined,
  ) {
    stage.scope.every(HOST_EVERY_MS, () => void this.#live(this.hosts++, this.service).catch(stage.abort));
  }

  /** The newest. */
  get service(): string {
    const latest = Math.max(0, this.hosts - 1);
    return nameOf(latest - (latest % HOSTS_PER_SERVICE), 'service');
  }

  async #live(number: number, service: string): Promise<void> {
    const { stage } = this;
    const [host, scope] = [new Host('silent'), stage.scope.child()];
    scope.defer(() => host.scope.end());
    const options = busOptionsOf(stage, nameOf(number, 'host'), stage.cluster.url, this.token);
    const [first, second, third] = [nameOf(number, 'a'), nameOf(number, 'b'), nameOf(number, 'c')];
    const introduction = (...names: string[]): Introduction => ({
      ...{ serviceAccount: '', refusesRemoteExec: true, version: 'scripted' },
      claims: names.map((name) =>
        claimOf(name, name === third ? 'lasting' : service, number, name === first && number % 3 === 0),
      ),
    });
    let isFailing = false;
    const resultsOf = (name: string): CheckResult[] => [scriptedResult(isFailing && name === first)];
    const reporter = new Reporter(new Bus(host.context('agent'), options), introduction(first, second), {
      ...{ resultsOf, assign: () => undefined, setTtlCheck: () => undefined, dismissed: () => undefined },
      runChecks: (name) => Promise.resolve(resultsOf(name)),
      runAction: () => Promise.resolve({ state: 'accepted', message: 'restarted', output: '' }),
    });
    const flip = (): void => reporter.report(first, scriptedResult((isFailing = !isFailing)));

    for (const step of [flip, flip, () => reporter.introduce(introduction(first, third))]) {
      await scope.sleep(STEP_MS);
      step();
    }
    await scope.sleep(STEP_MS);
    if (scope.isOver()) return;
    if (reporter.problem !== undefined) throw new Error(`${options.identity.name} is ${reporter.problem}`);
    // So few die that they are no mass silence.
    if (number % 5 !== 0) await reporter.leave();
    await scope.end();
  }
}

function claimOf(name: string, service: string, host: number, isRepaired: boolean): Claim {
  const checks = [{ ...SCRIPTED_CHECK, role: 'liveness' }];
  const spec = {
    service,
    address: `198.18.${(host >> 8) & 255}.${host & 255}`,
    ports: { http: 80 },
    checks,
    tags: [name],
  };
  return Claim.create({ name, labels: { policy: isRepaired ? POLICY : name }, actions: ['restart'], spec });
}
