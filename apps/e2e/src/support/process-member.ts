import { onCleanup, untilEndOfFile, untilReady, untilSuspended, type ServiceOptions } from '@muster/testing';
import { reservePort } from '@muster/testing/lab';
import { spawnMuster } from './muster.ts';

/** As `startService`, but the built command in a process of its own, which can be killed and frozen too. */
export async function startProcess(command: readonly string[], first: ServiceOptions) {
  const port = String(await reservePort());
  const spawn = ({ args = first.args ?? [], env }: ServiceOptions = {}) =>
    spawnMuster([...command, '--port', port, ...args], { env: { ...first.env, ...env } });
  let current = spawn();
  // A member of a file's fleet that one test restarts must outlast that test.
  onCleanup(() => current.kill().then(() => undefined));
  const url = await current.listening();
  const ready = () => untilReady(url);
  if (first.ready !== false) await ready();

  return {
    url,
    /** Changes with each restart. */
    get process() {
      return current;
    },
    get lines() {
      return current.lines;
    },
    logs: () => current.logs(),
    waitForLine: (pattern) => current.waitForLine(pattern),
    stop: () => current.stop(),
    kill: () => current.kill(),
    /** Suspends the process: its connections stay open and nothing is answered. */
    freeze() {
      current.signal('SIGSTOP');
      return untilSuspended(current.pid);
    },
    thaw: () => current.signal('SIGCONT'),
    async restart(options: ServiceOptions = {}) {
      await current.stop();
      current = untilEndOfFile(() => spawn(options));
      await current.listening();
      if ((options.ready ?? first.ready) !== false) await ready();
    },
    ready,
  };
}
