import { connect, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';

const PROMPT = '\n> ';

/** Runs commands on HAProxy's admin socket, and returns the answer to each. It may be silent for `timeoutMs`. */
export async function runCommands(path: string, commands: readonly string[], timeoutMs: number): Promise<string[]> {
  const socket = connect({ path, timeout: timeoutMs });
  socket.once('timeout', () => socket.destroy(new Error('haproxy does not answer on its admin socket')));
  // Only the interactive mode marks where each answer ends.
  socket.write(`prompt\n${commands.join('\n')}\nquit\n`);
  const answers = (await text(socket)).split(PROMPT).slice(1, -1);
  if (answers.length !== commands.length) throw new Error('haproxy closed its admin socket before it had answered');
  return answers.map((answer) => answer.trim());
}

/** A connection to the admin socket that stays open. It is the only way to a process that drains, which takes no new ones. */
export class AdminConnection {
  readonly #socket: Socket;
  readonly #waiting: ((answer: string | Error) => void)[] = [];
  #unread = '';

  constructor(path: string) {
    this.#socket = connect(path).setEncoding('utf8');
    this.#socket.on('error', () => undefined);
    this.#socket.on('data', (chunk: string) => {
      const answers = (this.#unread + chunk).split(PROMPT);
      this.#unread = answers.pop() ?? '';
      for (const answer of answers) this.#waiting.shift()?.(answer.trim());
    });
    this.#socket.on('close', () => {
      for (const settle of this.#waiting.splice(0)) settle(new Error('haproxy closed its admin socket'));
    });
    this.run('prompt').catch(() => undefined);
  }

  run(command: string): Promise<string> {
    return new Promise((resolve, reject) => {
      if (this.#socket.closed) throw new Error('haproxy closed its admin socket');
      this.#waiting.push((answer) => (typeof answer === 'string' ? resolve(answer) : reject(answer)));
      this.#socket.write(`${command}\n`);
    });
  }

  close(): void {
    this.#socket.destroy();
  }
}
