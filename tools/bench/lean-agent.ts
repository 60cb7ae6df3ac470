import { Directive, Heartbeat, Hello, Report, Welcome } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import { scriptedResult } from '../scripted-checks.ts';
import { claimFor, hostName, peerAddressOf, workloadName } from './layout.ts';
import type { NatsSocket } from './socket.ts';

/** As in the agent itself. */
const TIMEOUT_MS = 2 * SECOND;
const LONGEST_TIMEOUT_MS = 10 * SECOND;
const RETRY_MS = 100;
const NONE: readonly number[] = [];
const RESULTS = [[scriptedResult(false)], [scriptedResult(true)]] as const;

/** What the agents of a fleet share. */
export interface FleetState {
  /** By workload. */
  readonly failing: Uint8Array;
  /** How often a leader has asked an agent for a complete report. */
  resends: number;
}

/** An agent's side of the protocol and nothing else: hellos, one report in flight, heartbeats and directives. */
export class LeanAgent {
  readonly #tokens: string;
  #changed: readonly number[] = NONE;
  #welcome: Welcome | undefined;
  #due: 'renewal' | 'hello' | 'complete' | undefined = 'hello';
  #request: { method: string; body: Uint8Array; inbox: string; sentAt: number; timeoutMs: number } | undefined;
  #requests = 0;
  #sequence = 0;
  #acknowledged = 0;
  #peersChecksum = 0;
  /** It pings nobody, and says that it reaches all of its peers. */
  #reached = 0;

  constructor(
    private readonly socket: NatsSocket,
    private readonly host: number,
    private readonly workloads: readonly number[],
    private readonly fleet: FleetState,
  ) {
    this.#tokens = `default.${hostName(host)}`;
  }

  /** Nothing is under way or due. */
  get isAtRest(): boolean {
    return !this.#request && !this.#due;
  }

  /** Messages for it come with its host's number as their subscription's id, or its complement for a directive. */
  connect(): void {
    this.socket.subscribe(`_INBOX.${this.#tokens}.*`, this.host);
    this.socket.subscribe(`muster.v1.command.${this.#tokens}.directive`, ~this.host);
    this.#request = undefined;
    if (this.#due !== 'renewal') this.#due = 'hello';
    this.#next();
  }

  report(workloads: readonly number[]): void {
    this.#changed = this.#changed === NONE ? workloads : [...new Set([...this.#changed, ...workloads])];
    this.#next();
  }

  /** Call it once in each heartbeat interval. */
  beat(now: number): void {
    const request = this.#request;
    if (request && now >= request.sentAt + request.timeoutMs)
      this.#send(request.method, request.body, Math.min(request.timeoutMs + SECOND, LONGEST_TIMEOUT_MS));
    if (!this.#welcome) return;
    const { session, assignmentChecksum } = this.#welcome;
    const [sequence, peersChecksum, reached] = [this.#acknowledged, this.#peersChecksum, this.#reached];
    const heartbeat = Heartbeat.encode({ session, assignmentChecksum, sequence, peersChecksum, reached, suspected: 0 });
    this.socket.publish(`muster.v1.agent.${this.#tokens}.heartbeat`, heartbeat);
  }

  takeDirective(body: Buffer): void {
    const { session, action, peers, peersChecksum } = Directive.decode(body);
    if (session.number !== this.#welcome?.session.number) return;
    if (action === 'resend') this.fleet.resends++;
    if (action === 'watch') [this.#peersChecksum, this.#reached] = [peersChecksum, 2 ** peers.length - 1];
    else if (action === 'renew') [this.#due, this.#request] = ['renewal', undefined];
    else this.#due ??= action === 'refresh' ? 'hello' : 'complete';
    this.#next();
  }

  takeReply(inbox: string, body: Buffer | undefined): void {
    const request = this.#request;
    if (request?.inbox !== inbox) return;
    if (!body) {
      setTimeout(
        () => this.#request === request && this.#send(request.method, request.body),
        RETRY_MS * (1 + 9 * Math.random()),
      ).unref();
      return;
    }
    this.#request = undefined;
    if (request.method === 'hello') this.#takeWelcome(Welcome.decode(body));
    else this.#acknowledged = this.#sequence;
    this.#next();
  }

  #takeWelcome(welcome: Welcome): void {
    const refusal = welcome.assignments.find((assignment) => assignment.refusal !== '')?.refusal;
    if (refusal !== undefined) throw new Error(`a workload was refused: ${refusal}`);
    if (welcome.session.number !== this.#welcome?.session.number) this.#sequence = this.#acknowledged = 0;
    this.#welcome = { ...welcome, assignments: [] };
    this.#due ??= 'complete';
  }

  #next(): void {
    const due = this.#due;
    if (this.#request || (!due && this.#changed === NONE)) return;
    this.#due = undefined;
    if (!this.#welcome || due === 'hello' || due === 'renewal') {
      const claims = this.workloads.map((index) => claimFor(index));
      const hello = { instance: this.#tokens, previous: this.#welcome?.session, renew: due === 'renewal', claims };
      const about = { version: 'scripted', refusesRemoteExec: true, peerAddress: peerAddressOf(this.host) };
      return this.#send('hello', Hello.encode(Hello.create({ ...hello, ...about })));
    }
    const { session, position } = this.#welcome;
    const complete = due === 'complete';
    const workloads = (complete ? this.workloads : this.#changed).map((index) => ({
      name: workloadName(index),
      results: RESULTS[this.fleet.failing[index] ? 1 : 0],
    }));
    this.#changed = NONE;
    this.#send('report', Report.encode({ session, position, sequence: ++this.#sequence, complete, workloads }));
  }

  #send(method: string, body: Uint8Array, timeoutMs = TIMEOUT_MS): void {
    const inbox = `_INBOX.${this.#tokens}.${++this.#requests}`;
    this.#request = { method, body, inbox, sentAt: performance.now(), timeoutMs };
    this.socket.publish(`muster.v1.agent.${this.#tokens}.${method}`, body, inbox);
  }
}
