import { Reporter } from '@muster/agent/session';
import type { CheckResult, Claim, RunAction, StepResult } from '@muster/contracts';
import { Bus } from '@muster/platform/nats';
import type { Context } from '@muster/platform/runtime';
import { Actions, type ActionPorts } from '../../apps/agent/src/actions/actions.ts';
import { Peers } from '../../apps/agent/src/peers/peers.ts';
import { noteAcknowledgements } from '../chaos/acknowledgements.ts';
import { FLEET_NAMESPACE } from '../chaos/history.ts';
import { Program } from './program.ts';
import type { Stage } from './stage.ts';

const COMMANDS = new Map([['restart', ['restart']]]);
const LONGEST_ACTION_MS = 2500;

/** What an agent's checks and actions meet. */
export interface Workloads {
  resultOf(workload: string): CheckResult;
  /** The state that a failing check gives it. */
  failingStateOf(workload: string): string;
  restart(workload: string): void;
}

/** It outlasts the agent's processes, as the real one does. */
function memoryActionLog(): ActionPorts['actionLog'] {
  const entries = new Map<string, { result?: StepResult }>();
  const set = (id: string, result?: StepResult): Promise<void> => Promise.resolve(void entries.set(id, { result }));
  return {
    read: (id) => Promise.resolve(entries.get(id)),
    begin: ({ id }) => set(id),
    finish: ({ id }, result) => set(id, result),
    prune: () => Promise.resolve(),
  };
}

/** A host with the real agent's session, watch on its peers and actions. Its checks' results are scripted. */
export class Agent {
  readonly program: Program;
  readonly workloadNames: readonly string[];
  readonly #actionLog = memoryActionLog();
  #bus: Bus | undefined;
  #reporter: Reporter | undefined;

  constructor(
    private readonly stage: Stage,
    name: string,
    natsUrl: string,
    private readonly claims: readonly Claim[],
    private readonly workloads: Workloads,
  ) {
    this.workloadNames = claims.map((claim) => claim.name);
    const identity = { namespace: FLEET_NAMESPACE, name };
    this.program = new Program(stage, name, 'agent', (context) =>
      this.#run(new Bus(context, { url: natsUrl, identity })),
    );
  }

  get isConnected(): boolean {
    return this.#bus?.connected ?? false;
  }

  /** Has the workload's check find its present result. */
  probe(workload: string): void {
    this.program.process?.post(() => this.#reporter?.report(workload, this.workloads.resultOf(workload)));
  }

  #run(bus: Bus): void {
    const { claims, workloads, stage } = this;
    const { context } = (this.#bus = bus);
    noteAcknowledgements(bus, stage.note, (name) => workloads.failingStateOf(name)).catch(stage.abort);
    const actions = new Actions(
      context,
      { actionLog: this.#actionLog, logAgeMs: Infinity, commandsOf: () => COMMANDS, afterAction: () => undefined },
      (_clock, _command, request) => this.#restart(context, request),
    );
    this.#reporter = new Reporter(
      bus,
      { claims, serviceAccount: '', refusesRemoteExec: true, version: 'simulated' },
      {
        assign: () => undefined,
        resultsOf: (workload) => [workloads.resultOf(workload)],
        runChecks: (workload) => Promise.resolve([workloads.resultOf(workload)]),
        setTtlCheck: () => undefined,
        runAction: (request) => actions.handle(request),
        dismissed: () => context.exit(new Error('the agent was dismissed')),
      },
      new Peers(bus, { advertise: undefined, peerPort: undefined }),
    );
  }

  async #restart({ scope }: Context, { id, workload }: RunAction): Promise<StepResult> {
    this.stage.note({ type: 'step', by: 'action', id, workload });
    await scope.sleep(Math.random() * LONGEST_ACTION_MS);
    this.workloads.restart(workload);
    return { state: 'accepted', message: 'restarted', output: '' };
  }
}
