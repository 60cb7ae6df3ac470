import { once } from 'node:events';
import type { RunAction, StepResult } from '@muster/contracts';
import { messageOf, SECOND } from '@muster/contracts/core';
import type { Clock, Context, Counter } from '@muster/platform/runtime';
import type { Commands } from '../config/claims.ts';
import type { ActionLog } from './action-log.ts';
import { runCommand } from './command.ts';

const ANSWER_WITHIN_MS = 2 * SECOND;

export interface ActionPorts {
  readonly actionLog: Pick<ActionLog, keyof ActionLog>;
  /** How far back the action log reaches, at the start. */
  readonly logAgeMs: number;
  /** What the agent's file says now. Undefined for a workload that it does not name. */
  commandsOf(workload: string): Commands | undefined;
  /** Called when a command has ended, however it did. */
  afterAction(workload: string, succeeded: boolean): void;
}

const answer = (state: string, message: string): StepResult => ({ state, message, output: '' });

// Accepted, because this is what an action that reboots the host looks like. Recovery will tell.
const INTERRUPTED = answer('accepted', 'the agent stopped after it started the command, so the outcome is unknown');
const FORGOTTEN = answer('accepted', 'the agent has no record of the command, so the outcome is unknown');

/** Runs the actions of the agent's file: each id once, and one at a time for a workload. */
export class Actions {
  /** By id, for as long as the action log does not have the answer. */
  readonly #answers = new Map<string, Promise<StepResult>>();
  /** Ids whose results could not be written. */
  readonly #unsaved = new Set<string>();
  /** The action that is running, by workload. */
  readonly #running = new Map<string, string>();
  readonly #ended: Counter<'outcome'>;
  readonly #logBegan: number;
  #pruning: Promise<void> = Promise.resolve();

  constructor(
    private readonly context: Context,
    private readonly ports: ActionPorts,
    private readonly execute: (
      clock: Clock,
      command: readonly string[],
      request: RunAction,
    ) => Promise<StepResult> = runCommand,
  ) {
    this.#logBegan = context.clock.monotonic() - ports.logAgeMs;
    this.#ended = context.metrics.counter('agent_actions_total', 'Actions that were run to their end', ['outcome']);
  }

  async handle(request: RunAction): Promise<StepResult> {
    const { id, resume } = request;
    if (!resume && !this.#answers.has(id)) this.#answers.set(id, this.#settle(request));
    const outcome = this.#answers.get(id) ?? this.#recall(id).then((known) => known ?? FORGOTTEN);
    const timeout = once(this.context.clock.timeout(ANSWER_WITHIN_MS), 'abort');
    return Promise.race([outcome, timeout.then(() => answer('running', 'the command is running'))]);
  }

  async #settle(request: RunAction): Promise<StepResult> {
    try {
      return (await this.#recall(request.id)) ?? (await this.#start(request));
    } finally {
      if (!this.#unsaved.has(request.id)) this.#answers.delete(request.id);
    }
  }

  /** Undefined only if the log certainly has no entry for the id. */
  async #recall(id: string): Promise<StepResult | undefined> {
    try {
      const entry = await this.ports.actionLog.read(id);
      return entry && (entry.result ?? INTERRUPTED);
    } catch (error) {
      return this.#refuse(id, `the agent cannot read its journal (${messageOf(error)}); check its --data-dir`);
    }
  }

  async #start(request: RunAction): Promise<StepResult> {
    const { id, workload, action, timeoutMs } = request;
    // An earlier try may have rebooted the host, and the log with its entry may have been lost in that.
    if (request.ageMs > this.context.clock.monotonic() - this.#logBegan) return FORGOTTEN;
    const commands = this.ports.commandsOf(workload);
    if (!commands) return this.#refuse(id, `the agent's file has no workload ${workload}`);
    const command = commands.get(action);
    if (!command) {
      const known = commands.size === 0 ? 'it has none' : `it has ${[...commands.keys()].sort().join(', ')}`;
      return this.#refuse(id, `the agent's file has no action ${JSON.stringify(action)} for ${workload}; ${known}`);
    }
    if (id === '' || timeoutMs === 0) return this.#refuse(id, 'the request has no id, or allows no time');
    const other = this.#running.get(workload);
    if (other !== undefined) return answer('retry', `the action ${other} is still running for ${workload}`);

    this.#running.set(workload, action);
    try {
      return await this.ports.actionLog.begin(request).then(
        () => this.#run(request, command),
        (error: unknown) =>
          this.#refuse(id, `the agent cannot write its journal (${messageOf(error)}); check its --data-dir`),
      );
    } finally {
      this.#running.delete(workload);
    }
  }

  async #run(request: RunAction, command: readonly string[]): Promise<StepResult> {
    const { id, workload, action } = request;
    const { log } = this.context;
    const { actionLog } = this.ports;
    log.info({ id, workload, action }, 'running an action');
    const result = await this.execute(this.context.clock, command, request);
    log.info({ id, workload, action, outcome: result.state, reason: result.message }, 'an action has ended');
    this.#ended.inc({ outcome: result.state });
    this.ports.afterAction(workload, result.state === 'accepted');

    await actionLog.finish(request, result).catch((error: unknown) => {
      this.#unsaved.add(id);
      log.warn({ id, reason: messageOf(error) }, "cannot save an action's result; check --data-dir");
    });
    this.#pruning = this.#pruning
      .then(() => actionLog.prune([id, ...this.#answers.keys()]))
      .catch((error: unknown) => log.warn({ reason: messageOf(error) }, 'cannot prune the journal of actions'));
    return result;
  }

  #refuse(id: string, reason: string): StepResult {
    this.context.log.warn({ id, reason }, 'refused to run an action');
    return answer('failed', `not run: ${reason}`);
  }
}
