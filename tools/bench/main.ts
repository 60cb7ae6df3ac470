import { writeFile } from 'node:fs/promises';
import { findNatsServer } from '@muster/platform/nats-server';
import { Scope } from '@muster/platform/runtime';
import { Argument, program } from 'commander';
import { agentChecks } from './agent-checks.ts';
import { agentMemory } from './agent-memory.ts';
import { percentile, SIDES, within, type Benchmark, type Figures } from './benchmark.ts';
import { burst } from './burst.ts';
import { changes } from './changes.ts';
import { drawChart } from './chart.ts';
import { commands } from './commands.ts';
import { consoleViews } from './console.ts';
import { consulApi } from './consul-api.ts';
import { consulSync } from './consul-sync.ts';
import { dns } from './dns.ts';
import { durable } from './durable.ts';
import { fleet } from './fleet.ts';
import { history } from './history.ts';
import { deadHost } from './hosts/dead-host.ts';
import { falseAlarms } from './hosts/false-alarms.ts';
import { enterOwnNetwork } from './hosts/network.ts';
import { simulatedDay } from './hosts/simulated-day.ts';
import { incidents } from './incidents.ts';
import { interfaces } from './interfaces/index.ts';
import { machines } from './machines.ts';
import { membership } from './membership.ts';
import { million } from './million.ts';
import { oneProcess } from './one-process.ts';
import { pods } from './pods.ts';
import { probes } from './probes.ts';
import { reconnect } from './reconnect.ts';
import { refusals } from './refusals/index.ts';
import { repairs } from './repairs.ts';
import { router } from './router.ts';
import { slices } from './slices.ts';
import { startUp } from './start-up.ts';
import { subscribers } from './subscribers.ts';
import { takeover } from './takeover.ts';
import { xds } from './xds.ts';

const benchmarks = new Map<string, Benchmark>([
  ['agent-checks', agentChecks],
  ['agent-memory', agentMemory],
  ['burst', burst],
  ['changes', changes],
  ['commands', commands],
  ['console', consoleViews],
  ['consul-api', consulApi],
  ['consul-sync', consulSync],
  ['dead-host', deadHost],
  ['dns', dns],
  ['durable', durable],
  ['false-alarms', falseAlarms],
  ['fleet', fleet],
  ['history', history],
  ['incidents', incidents],
  ['interfaces', interfaces],
  ['machines', machines],
  ['membership', membership],
  ['million', million],
  ['one-process', oneProcess],
  ['pods', pods],
  ['probes', probes],
  ['reconnect', reconnect],
  ['refusals', refusals],
  ['repairs', repairs],
  ['router', router],
  ['slices', slices],
  ['simulated-day', simulatedDay],
  ['start-up', startUp],
  ['subscribers', subscribers],
  ['takeover', takeover],
  ['xds', xds],
]);

program
  .name('npm run bench --')
  .addArgument(new Argument('[name...]', 'the benchmarks to run').choices([...benchmarks.keys()]).default(['fleet']))
  .option('--runs <number>', 'how many runs each figure is the median of', Number, 3)
  .option('--scale <factor>', 'multiplies the size of each fleet', Number, 1)
  .option('--connections <number>', 'how many the agents of a large fleet share; Infinity for one each', Number, 64)
  .option('--rows <pattern>', 'only the rows of interfaces whose names match', (text) => new RegExp(text))
  .option('--json <file>', 'where to write the figures')
  .option('--chart <file>', 'where to draw them, as SVG')
  .parse();
type Options = Record<'runs' | 'scale' | 'connections', number> & { rows?: RegExp; json?: string; chart?: string };
const { runs, json, chart, ...sizes } = program.opts<Options>();
const [names] = program.processedArgs as [string[]];

if (['dead-host', 'false-alarms', 'probes'].some((name) => names.includes(name))) {
  // Nothing can be fetched from there.
  await findNatsServer();
  enterOwnNetwork();
}
const scope = new Scope(console.error);
process.once('SIGINT', () => void scope.end().then(() => process.exit(130)));

const results = new Map<string, Figures[]>();
for (const [name, benchmark] of benchmarks) {
  for (let run = 1; run <= runs && names.includes(name); run++) {
    console.error(`${name}: run ${run} of ${runs}`);
    const figures = await within({ scope, ...sizes }, benchmark);
    for (const [key, value] of Object.entries(figures)) results.set(key, [...(results.get(key) ?? []), value]);
  }
}

const round = (value: number): number => Number(value.toPrecision(3));
const sides = SIDES.filter(
  (side) => !['kubernetes', 'blackbox'].includes(side) || [...results.values()].flat().some((each) => side in each),
);
const tabulate = <Cell>(cellOf: (samples: number[]) => Cell): Record<string, Record<string, Cell>> =>
  Object.fromEntries(
    [...results].map(([key, all]) => [
      key,
      Object.fromEntries(sides.map((side) => [side, cellOf(all.flatMap((figures) => figures[side] ?? []).map(round))])),
    ]),
  );

const describe = (samples: number[]): string =>
  samples.length === 0 ? '' : `${percentile(samples, 50)} (${Math.min(...samples)} to ${Math.max(...samples)})`;
const table = tabulate(describe);
// The machine's speed drifts, so each ratio is of one run's figures.
for (const [key, all] of results) {
  const ratios = all.flatMap(({ muster, consul }) => (muster && consul ? round(muster / consul) : []));
  if (ratios.length > 0) table[key] = { ...table[key], 'muster / consul': describe(ratios) };
}
console.table(table);
const medians = tabulate((samples) => (samples.length === 0 ? null : percentile(samples, 50)));
if (json !== undefined) await writeFile(json, `${JSON.stringify(medians, null, 2)}\n`);
if (chart !== undefined) await writeFile(chart, drawChart(medians));
