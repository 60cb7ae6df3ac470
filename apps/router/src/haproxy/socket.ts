import { connect } from 'node:net';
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
