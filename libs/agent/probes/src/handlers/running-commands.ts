import { spawn } from 'node:child_process';
import type { Writable } from 'node:stream';
import { hostCommandOptions, killTree } from '@muster/platform/process';

/** Each line lists the process groups that are running. The input ends when this process does, however it does. */
const WATCHER = `while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done`;

/** A command leads a session of its own, so nothing else would end it with this process. */
const running = new Set<number>();
process.on('exit', () => running.forEach(killTree));

let watcher: Writable | undefined;

/** One shell serves all commands, so a run costs no further process. One that is lost is replaced at the next change. */
function startWatcher(): Writable | undefined {
  const shell = spawn('/bin/sh', ['-c', WATCHER], { ...hostCommandOptions(), stdio: ['pipe', 'ignore', 'ignore'] });
  const forget = (): void => (watcher = undefined);
  shell.on('error', forget).on('exit', forget).unref();
  return shell.pid === undefined ? undefined : shell.stdin.on('error', () => undefined);
}

function tellWatcher(): void {
  watcher ??= startWatcher();
  watcher?.write(`${[...running].join(' ')}\n`);
}

/** Has a command killed when this process ends, even by SIGKILL. Call the result once the command has ended. */
export function killOnExit(leader: number): () => void {
  running.add(leader);
  tellWatcher();
  return () => {
    running.delete(leader);
    tellWatcher();
  };
}
