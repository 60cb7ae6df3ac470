import { connect } from 'node:net';
import type { Scope } from '@muster/platform/runtime';
import { secondsFor, waitFor } from '../benchmark.ts';
import { startService } from '../processes.ts';
import { fail, range, type Row, type Stage } from './stage.ts';

const WATCHERS = 1000;
const MISSED_CHANGES = 200;
const SYNCED = /event: synced\n(?:id: (.+)\n)?data: \{\}\n\n$/;
/** One for all watchers, who look at no more than the end of what has come. */
const buffer = Buffer.alloc(2 ** 20);

/** Gives the cursor once the stream is in step. `onText` gets what comes after that. */
function watch(scope: Scope, url: string, path: string, onText?: (text: string) => void): Promise<string> {
  const { host, hostname, port } = new URL(url);
  return new Promise((resolve, reject) => {
    let [tail, isSynced] = ['', false];
    const callback = (length: number): boolean => {
      if (isSynced) onText?.(buffer.toString('latin1', 0, length));
      tail = tail.slice(-100) + buffer.toString('latin1', Math.max(0, length - 100), length);
      const found = SYNCED.exec(tail);
      isSynced ||= found !== null;
      if (found) resolve(found[1] ?? '');
      return true;
    };
    const socket = connect({ host: hostname, port: Number(port), onread: { buffer, callback } });
    scope.defer(() => socket.destroy());
    socket.on('error', reject).on('end', () => reject(new Error(`${path} ended with: ${tail}`)));
    // HTTP/1.0 has no chunks.
    socket.write(`GET ${path} HTTP/1.0\r\nHost: ${host}\r\n\r\n`);
  });
}

/** Each watcher's gateway is killed, its workloads change, and it turns to another gateway. */
const resuming = (queryOf: (workload: number) => string, changed: (stage: Stage) => readonly number[]): Row => ({
  async prepare(stage, scope) {
    const { gateway, natsUrl, workloads, size } = stage;
    const first = await startService(scope, 'gateway', natsUrl);
    const paths = workloads.single.slice(0, (WATCHERS * size) / 10).map((index) => `/v1/events?${queryOf(index)}`);
    const cursors = await Promise.all(paths.map((path) => watch(scope, first.url, `${path}&since=0s`)));
    process.kill(first.pid, 'SIGKILL');
    await fail(stage, scope, changed(stage));
    await stage.whenAtRest();
    const resume = (path: string, at: number): Promise<string> =>
      watch(scope, gateway.url, `${path}&cursor=${cursors[at]}`);
    return { pid: gateway.pid, run: () => Promise.all(paths.map(resume)) };
  },
});

export const STREAMS: Record<string, Row> = {
  watchAll: {
    prepare: ({ gateway: { pid, url } }, scope) => ({
      pid,
      run: () => watch(scope, url, '/v1/events?namespace=default'),
    }),
  },
  watchWorkloads: {
    prepare: ({ gateway: { pid, url } }, scope) => ({
      pid,
      run: () => watch(scope, url, '/v1/namespaces/default/workloads?watch=true'),
    }),
  },
  newWatchers: {
    prepare: ({ gateway: { pid, url } }, scope) => ({
      pid,
      run: () => Promise.all(range(WATCHERS).map(() => watch(scope, url, '/v1/events?service=watched'))),
    }),
  },
  resumeAlike: resuming(
    () => 'namespace=default',
    ({ workloads }) => workloads.large.slice(0, MISSED_CHANGES),
  ),
  resumeEachOwn: resuming(
    (index) => `service=single-${index}`,
    ({ workloads }) => workloads.single,
  ),
  totalsLate: {
    async prepare(stage, scope) {
      const { gateway, workloads } = stage;
      let [unread, down] = ['', 0];
      await watch(scope, gateway.url, '/v1/services?namespace=default&watch=true', (text) => {
        const frames = (unread + text).split('\n\n');
        unread = frames.pop() ?? '';
        down += frames.filter((frame) => frame.includes('"single-') && frame.includes('"routable":0')).length;
      });
      return {
        pid: gateway.pid,
        async run() {
          await fail(stage, scope, workloads.single);
          return secondsFor(() => waitFor('the totals', () => down >= workloads.single.length));
        },
      };
    },
  },
};
