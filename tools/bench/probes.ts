import { once } from 'node:events';
import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { kinds, Workload } from '@muster/contracts';
import { SECOND } from '@muster/contracts/core';
import { fields } from '@muster/domain/manifests';
import { Bus } from '@muster/platform/nats';
import { spawnTethered } from '@muster/platform/process';
import { Host, type Scope } from '@muster/platform/runtime';
import { applyResource } from '@muster/platform/store';
import { programPath } from '@muster/testing/lab';
import pLimit from 'p-limit';
import { cpuMsOf, megabytesOf } from '../usage.ts';
import { waitFor, within, type Benchmark, type Figures, type Run } from './benchmark.ts';
import { metricOf, scratchDir, startNats, startService } from './processes.ts';

const TARGETS = 10_000;
const PERIOD_SECONDS = 10;
/** For finding the most that a side holds: these rates in turn, at a short period. */
const RAMP = { periodSeconds: 2, perSecond: [500, 750, 1000, 1500, 2000, 3000, 4000, 6000] };
const START_MS = 30 * SECOND;
const PORT = 8080;

/** One side, with no targets yet. */
interface Prober {
  /** All whose work the probing is: the one that probes, and the one that takes its results. */
  readonly pids: readonly number[];
  /** Has it probe this many in all. */
  grow(targets: number): Promise<void>;
  /** How many failures it has seen. */
  failures(): Promise<number>;
}
type Start = (scope: Scope, periodSeconds: number) => Promise<Prober>;

const addressOf = (index: number): string => `127.1.${index >> 8}.${index & 255}`;

const startMuster: Start = async (scope, periodSeconds) => {
  const nats = await startNats(scope);
  const [health] = await Promise.all([
    startService(scope, 'health-aggregation', nats.url),
    startService(scope, 'registration', nats.url),
  ]);
  const prober = await startService(scope, 'prober', nats.url, '--allow', '127.1.0.0/16');
  const host = new Host('error');
  scope.defer(() => host.scope.end());
  const bus = Bus.forService(host.context('bench'), { natsUrl: nats.url });
  await bus.whenConnected(scope.signal);
  // With a threshold of 1, every false result shows.
  const checks = [
    fields.check.parse({ name: 'up', httpGet: { port: PORT }, periodSeconds, timeoutSeconds: 2, failureThreshold: 1 }),
  ];
  let count = 0;
  return {
    pids: [prober.pid, health.pid, nats.pid],
    async grow(targets) {
      const indexes = Array.from({ length: targets - count }, () => count++);
      await pLimit(256).map(indexes, (index) => {
        const draft = {
          metadata: { namespace: 'default', name: `w-${index}` },
          spec: { address: addressOf(index), probeFrom: {}, checks },
        };
        return applyResource(bus, kinds.Workload, Workload.create(draft));
      });
    },
    failures: () => metricOf(health, 'health_events_total', 'state="unready"'),
  };
};

const startBlackbox: Start = async (scope, periodSeconds) => {
  const folder = await scratchDir(scope);
  const write = (name: string, content: unknown): string => {
    writeFileSync(join(folder, 'draft'), JSON.stringify(content));
    renameSync(join(folder, 'draft'), join(folder, name));
    return join(folder, name);
  };
  const run = (program: string, ...args: string[]): number => {
    const child = spawnTethered(programPath(program), args);
    scope.defer(() => child.stop(0));
    return child.pid;
  };
  const job = {
    job_name: 'probes',
    metrics_path: '/probe',
    params: { module: ['http'] },
    file_sd_configs: [{ files: [write('targets.json', [])] }],
    relabel_configs: [
      ...['__param_target', 'instance'].map((label) => ({ source_labels: ['__address__'], target_label: label })),
      { target_label: '__address__', replacement: '127.0.0.1:9115' },
    ],
    // Muster keeps no more either.
    metric_relabel_configs: [{ source_labels: ['__name__'], regex: 'probe_success', action: 'keep' }],
  };
  const modules = { http: { prober: 'http', http: { preferred_ip_protocol: 'ip4' } } };
  const config = { global: { scrape_interval: `${periodSeconds}s`, scrape_timeout: '2s' }, scrape_configs: [job] };
  return Promise.resolve({
    pids: [
      run(
        'prometheus-blackbox-exporter',
        `--config.file=${write('blackbox.yml', { modules })}`,
        '--web.listen-address=127.0.0.1:9115',
      ),
      run(
        'prometheus',
        `--config.file=${write('prometheus.yml', config)}`,
        `--storage.tsdb.path=${folder}/data`,
        '--web.listen-address=127.0.0.1:9090',
      ),
    ],
    grow: (targets) =>
      Promise.resolve(
        void write('targets.json', [
          { targets: Array.from({ length: targets }, (_, index) => `${addressOf(index)}:${PORT}`) },
        ]),
      ),
    async failures() {
      const query = encodeURIComponent('count(min_over_time(probe_success[1h]) == 0 or min_over_time(up[1h]) == 0)');
      const answer = (await (await fetch(`http://127.0.0.1:9090/api/v1/query?query=${query}`)).json()) as {
        data: { result: { value: string[] }[] };
      };
      return Number(answer.data.result[0]?.value[1] ?? 0);
    },
  });
};

/** Answers for every address of loopback, and counts the probes that come more than a tenth of a period late. */
async function startTargets(
  scope: Scope,
  periodSeconds: number,
): Promise<{ seen: Map<string, number>; probes: number; late: number }> {
  const tally = { seen: new Map<string, number>(), probes: 0, late: 0 };
  const server = createServer((socket) => {
    const [address, now] = [socket.localAddress ?? '', performance.now()];
    tally.probes++;
    if (now - (tally.seen.get(address) ?? now) > 1.1 * periodSeconds * SECOND) tally.late++;
    tally.seen.set(address, now);
    socket
      .on('error', () => undefined)
      .once('data', () => socket.end('HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\nok'));
  });
  await once(server.listen({ port: PORT, host: '0.0.0.0', backlog: 4096 }), 'listening');
  scope.defer(() => server.close());
  return tally;
}

type Measures = Record<'probeCpuUs' | 'probeMemoryMb' | 'probesLate' | 'probesFalse' | 'mostProbesPerSecond', number>;

async function measure(run: Run, start: Start): Promise<Measures> {
  const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
  async function hold(
    scope: Scope,
    prober: Prober,
    tally: Awaited<ReturnType<typeof startTargets>>,
    targets: number,
    ms: number,
  ): Promise<{ probes: number; late: number; cpuMs: number }> {
    await prober.grow(targets);
    // A side that is overloaded may never get to its new targets, which then count as late.
    const giveUpAt = performance.now() + START_MS;
    await waitFor('every target to be probed', () => tally.seen.size >= targets || performance.now() > giveUpAt);
    await scope.sleep(ms / 3);
    const [{ probes, late }, cpuMs] = [tally, sum(prober.pids.map(cpuMsOf))];
    await scope.sleep(ms);
    return {
      probes: tally.probes - probes,
      late: tally.late - late + targets - tally.seen.size,
      cpuMs: sum(prober.pids.map(cpuMsOf)) - cpuMs,
    };
  }
  const steady = await within(run, async ({ scope, scale }) => {
    const [tally, prober] = [await startTargets(scope, PERIOD_SECONDS), await start(scope, PERIOD_SECONDS)];
    const { probes, late, cpuMs } = await hold(
      scope,
      prober,
      tally,
      Math.ceil(TARGETS * scale),
      2 * PERIOD_SECONDS * SECOND,
    );
    const probeMemoryMb = sum(prober.pids.map((pid) => megabytesOf(pid)));
    return {
      probeCpuUs: (1000 * cpuMs) / probes,
      probeMemoryMb,
      probesLate: late,
      probesFalse: await prober.failures(),
    };
  });
  const mostProbesPerSecond = await within(run, async ({ scope }) => {
    const [tally, prober] = [await startTargets(scope, RAMP.periodSeconds), await start(scope, RAMP.periodSeconds)];
    let most = 0;
    for (const rate of RAMP.perSecond) {
      const { probes } = await hold(scope, prober, tally, rate * RAMP.periodSeconds, 4 * SECOND);
      console.error(`  ${(probes / 4).toFixed(0)} of ${rate} probes a second`);
      if (probes < 0.97 * rate * 4 || (await prober.failures()) > 0) break;
      most = rate;
    }
    return most;
  });
  return { ...steady, mostProbesPerSecond };
}

/** A prober beside Prometheus' blackbox exporter. Each side's figures include what takes in and stores its results. */
export const probes: Benchmark = async (run) => {
  for (const program of ['prometheus', 'prometheus-blackbox-exporter'])
    if (!existsSync(programPath(program))) throw new Error(`install ${program} with the system's package manager`);
  const [muster, blackbox] = [await measure(run, startMuster), await measure(run, startBlackbox)];
  const figuresOf = (key: keyof Measures): Figures => ({ muster: muster[key], blackbox: blackbox[key] });
  return Object.fromEntries(Object.keys(muster).map((key) => [key, figuresOf(key as keyof Measures)]));
};
