import { Directive, Heartbeat, Hello, Report, Welcome, type Session } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import { scriptedResult } from '../scripted-checks.ts';
import { claimFor, hostName, peerAddressOf, workloadName } from './layout.ts';
import type { NatsSocket } from './socket.ts';

/** Registration's default. */
export const HEARTBEAT_MS = 2 * SECOND;
/** As in the agent itself. */
const TIMEOUT_MS = 2 * SECOND;
const LONGEST_TIMEOUT_MS = 10 * SECOND;
const RETRY_MS = 100;
const NONE: readonly number[] = [];
const RESULTS = [[scriptedResult(false)], [scriptedResult(true)]] as const;

/** `report` has the workloads that changed, and `complete` all of them. */
type Request = 'hello' | 'renewal' | 'complete' | 'report';

const isHello = (request: Request | undefined): boolean => request === 'hello' || request === 'renewal';

/** What the agents of a fleet share. */
export interface FleetState {
  /** By workload. */
  readonly failing: Uint8Array;
  /** By host: when. */
  readonly heartbeatsDue: Float64Array;
  /** How often a leader has asked an agent for a complete report. */
  resends: number;
}

/**
 * An agent's side of the protocol and nothing else: hellos, one report in flight, heartbeats and directives. Its state is
 * small numbers and shared strings, since among 10,000 agents each further object costs a read from main memory.
 */
export class LeanAgent {
  #changed: readonly number[] = NONE;
  #due: Request | undefined = 'hello';
  /** The request that is under way, and the workloads in it. */
  #request: Request | undefined;
  #reported: readonly number[] = NONE;
  #requests = 0;
  #repeatAt = 0;
  #timeoutMs = 0;
  /** Of the last welcome. The session's number is 0 until then. */
  #epoch = '';
  #session = 0;
  #position = 0;
  #assignmentChecksum = 0;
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
  ) {}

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

  /** Call it when a heartbeat is due. */
  beat(now: number): void {
    const heartbeat = this.#takeHeartbeat(now);
    if (this.#session !== 0)
      this.socket.publish(`muster.v1.agent.${this.#tokens}.heartbeat`, Heartbeat.encode(heartbeat));
    if (this.#request && now >= this.#repeatAt) this.#send(Math.min(this.#timeoutMs + SECOND, LONGEST_TIMEOUT_MS));
  }

  takeDirective(body: Buffer): void {
    const { session, action, peers, peersChecksum } = Directive.decode(body);
    if (session.number !== this.#session) return;
    if (action === 'resend') this.fleet.resends++;
    if (action === 'watch') [this.#peersChecksum, this.#reached] = [peersChecksum, 2 ** peers.length - 1];
    else if (action === 'renew') [this.#due, this.#request] = ['renewal', undefined];
    else this.#due ??= action === 'refresh' ? 'hello' : 'complete';
    this.#next();
  }

  /** `number` is the last token of the inbox. */
  takeReply(number: number, body: Buffer | undefined): void {
    const request = this.#request;
    if (!request || number !== this.#requests) return;
    if (!body) {
      const retry = (): unknown => this.#request && number === this.#requests && this.#send();
      setTimeout(retry, RETRY_MS * (1 + 9 * Math.random())).unref();
      return;
    }
    this.#request = undefined;
    this.#reported = NONE;
    if (isHello(request)) this.#takeWelcome(Welcome.decode(body));
    else this.#acknowledged = this.#sequence;
    this.#next();
  }

  get #tokens(): string {
    return `default.${hostName(this.host)}`;
  }

  #sessionOf(): Session {
    return { epoch: this.#epoch, number: this.#session };
  }

  #takeHeartbeat(now: number): Heartbeat {
    this.fleet.heartbeatsDue[this.host] = now + HEARTBEAT_MS;
    return {
      session: this.#sessionOf(),
      assignmentChecksum: this.#assignmentChecksum,
      sequence: this.#acknowledged,
      peersChecksum: this.#peersChecksum,
      reached: this.#reached,
      suspected: 0,
    };
  }

  #takeWelcome({ assignments, session, position, assignmentChecksum }: Welcome): void {
    const refusal = assignments.find((assignment) => assignment.refusal !== '')?.refusal;
    if (refusal !== undefined) throw new Error(`a workload was refused: ${refusal}`);
    if (session.number !== this.#session) this.#sequence = this.#acknowledged = 0;
    [this.#epoch, this.#session] = [session.epoch, session.number];
    [this.#position, this.#assignmentChecksum] = [position, assignmentChecksum];
    this.#due ??= 'complete';
  }

  #next(): void {
    if (this.#request || (!this.#due && this.#changed === NONE)) return;
    this.#request = this.#session === 0 ? 'hello' : (this.#due ?? 'report');
    this.#due = undefined;
    if (!isHello(this.#request)) {
      this.#reported = this.#request === 'complete' ? this.workloads : this.#changed;
      this.#changed = NONE;
      this.#sequence++;
    }
    this.#send();
  }

  #send(timeoutMs = TIMEOUT_MS): void {
    const tokens = this.#tokens;
    const inbox = `_INBOX.${tokens}.${++this.#requests}`;
    this.#timeoutMs = timeoutMs;
    const now = performance.now();
    this.#repeatAt = (now + timeoutMs) | 0;
    if (isHello(this.#request)) this.socket.publish(`muster.v1.agent.${tokens}.hello`, this.#hello(), inbox);
    else this.socket.publish(`muster.v1.agent.${tokens}.report`, this.#report(now), inbox);
  }

  #hello(): Uint8Array {
    const claims = this.workloads.map((index) => claimFor(index));
    const previous = this.#session === 0 ? undefined : this.#sessionOf();
    const hello = { instance: this.#tokens, previous, renew: this.#request === 'renewal', claims };
    const about = { version: 'scripted', refusesRemoteExec: true, peerAddress: peerAddressOf(this.host) };
    return Hello.encode(Hello.create({ ...hello, ...about }));
  }

  #report(now: number): Uint8Array {
    const isNear = this.#acknowledged > 0 && (this.fleet.heartbeatsDue[this.host] ?? 0) - now <= HEARTBEAT_MS / 2;
    return Report.encode({
      heartbeat: isNear ? this.#takeHeartbeat(now) : undefined,
      session: this.#sessionOf(),
      position: this.#position,
      sequence: this.#sequence,
      complete: this.#request === 'complete',
      workloads: this.#reported.map((index) => ({
        name: workloadName(index),
        results: RESULTS[this.fleet.failing[index] ? 1 : 0],
      })),
    });
  }
}
