import { connect, type Socket } from 'node:net';
import type { Scope } from '@muster/platform/runtime';

const RECONNECT_MS = 250;
const SLAB_BYTES = 256 * 1024;
const LONGEST_LINE = 512;
/** All sockets read into it. */
const INBOUND = Buffer.alloc(64 * 1024);
const NOTHING = Buffer.alloc(0);
const LINE = /(?:(H?)MSG \S*\.(\w+) (\S+) (?:\S+ )*(\d+)|(.*))\r\n/y;
const CONNECT = 'CONNECT {"verbose":false,"headers":true,"no_responders":true,"protocol":1}\r\n';

function lineAt(text: string, at: number): RegExpExecArray | null {
  LINE.lastIndex = at;
  return LINE.exec(text);
}

export interface SocketListener {
  /** Its subscriptions are gone, and so is all that was sent before. */
  onConnect(): void;
  /**
   * `number` is the subject's last token, if that is one. The body lasts only for the call. A failure or a missing
   * responder comes with headers, and then without it.
   */
  onMessage(sid: number, number: number, body: Buffer | undefined): void;
}

/** As much of the NATS protocol as agents need, straight on a socket, so that the load costs next to nothing. */
export class NatsSocket {
  #socket: Socket | undefined;
  #unread = NOTHING;
  #slab = NOTHING;
  #sent = 0;
  #filled = 0;

  constructor(
    private readonly scope: Scope,
    private readonly url: URL,
    private readonly listener: SocketListener,
  ) {
    scope.defer(() => this.#socket?.destroy());
    this.#connect();
  }

  subscribe(subject: string, sid: number): void {
    this.#write(`SUB ${subject} ${sid}`);
  }

  publish(subject: string, body: Uint8Array, reply = ''): void {
    this.#write(`PUB ${subject} ${reply} ${body.length}\r\n`, body);
  }

  #connect(): void {
    if (this.scope.isOver()) return;
    const onread = { buffer: INBOUND, callback: (bytes: number) => this.#read(INBOUND.subarray(0, bytes)) };
    const socket = connect({ host: this.url.hostname, port: Number(this.url.port), noDelay: true, onread }, () => {
      this.#socket = socket;
      this.#unread = NOTHING;
      socket.write(CONNECT);
      this.listener.onConnect();
    });
    socket.on('error', () => undefined);
    socket.on('close', () => {
      this.#socket = undefined;
      setTimeout(() => this.#connect(), RECONNECT_MS).unref();
    });
  }

  #write(line: string, body?: Uint8Array): void {
    if (!this.#socket) return;
    const most = LONGEST_LINE + (body?.length ?? 0);
    // What has been written is free again, unless the socket still holds it.
    if (this.#filled === this.#sent && this.#socket.writableLength === 0) this.#sent = this.#filled = 0;
    if (this.#filled + most > this.#slab.length) {
      this.#flush();
      this.#slab = Buffer.allocUnsafe(Math.max(SLAB_BYTES, most));
      this.#sent = this.#filled = 0;
    }
    if (this.#filled === this.#sent) setImmediate(this.#flush);
    this.#filled += this.#slab.write(line, this.#filled, 'latin1');
    if (body) this.#slab.set(body, this.#filled);
    this.#filled = this.#slab.writeUInt16BE(0x0d0a, this.#filled + (body?.length ?? 0));
  }

  readonly #flush = (): void => {
    if (this.#filled > this.#sent) this.#socket?.write(this.#slab.subarray(this.#sent, this.#filled));
    this.#sent = this.#filled;
  };

  #read(chunk: Buffer): true {
    const bytes = this.#unread.length === 0 ? chunk : Buffer.concat([this.#unread, chunk]);
    const text = bytes.toString('latin1');
    let at = 0;
    for (let line = lineAt(text, 0); line; line = lineAt(text, at)) {
      const [{ length }, hasHeaders, number, sid, size, other] = line;
      const next = at + length + (size === undefined ? 0 : Number(size) + 2);
      if (next > bytes.length) break;
      if (other === 'PING') this.#write('PONG');
      else if (other?.startsWith('-ERR')) throw new Error(`NATS says ${other}`);
      else if (other === undefined) {
        const body = size === '0' ? NOTHING : bytes.subarray(at + length, next - 2);
        this.listener.onMessage(Number(sid), Number(number), hasHeaders ? undefined : body);
      }
      at = next;
    }
    this.#unread = at === bytes.length ? NOTHING : Buffer.from(bytes.subarray(at));
    return true;
  }
}
