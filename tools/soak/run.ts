import { readFile, rm } from 'node:fs/promises';
import { Archive } from '../chaos/archive.ts';
import type { Program } from '../chaos/program.ts';
import type { Stage } from '../chaos/stage.ts';
import { until } from '../chaos/until.ts';
import { cpuMsOf } from '../usage.ts';
import { hostsIn } from './churn.ts';
import { install } from './installation.ts';
import { answerFile, QUESTIONS } from './questions.ts';
import type { Series } from './verdict.ts';

/** Of memory. Each takes full collections. */
const SAMPLES = 15;
/** The journal's size is a sawtooth, so the store is sampled more often. */
const STORE_EVERY_MS = 3100;
const ALLOWED_PERCENT = { 'MB in use': 5, 'MB resident': 15, 'kB stored': 15 };

export interface Outcome {
  readonly series: readonly Series[];
  /** For each service and stream: the hosts of the run's first third of which it still holds a name. */
  readonly remembered: ReadonlyMap<string, readonly number[]>;
}

async function ask(stage: Stage, replica: Program, question: keyof typeof QUESTIONS): Promise<string> {
  const file = answerFile(stage.installed.command, replica.pid, question);
  await rm(file, { force: true });
  replica.signal(QUESTIONS[question]);
  return until(`${replica.name}'s ${question}`, stage, () => readFile(file, 'utf8'));
}

export async function soak(stage: Stage, lengthMs: number): Promise<Outcome> {
  const [{ services, churn }, archive] = [await install(stage), new Archive(stage)];
  const series = new Map<string, Series>();
  function record(owner: string, unit: keyof typeof ALLOWED_PERCENT, value: number): void {
    const name = `${owner}, ${unit}`;
    const own = series.get(name) ?? { name, allowedPercent: ALLOWED_PERCENT[unit], samples: [] };
    series.set(name, own);
    own.samples.push(value);
  }
  const pids = [
    process.pid,
    ...[...services.all, ...stage.cluster.servers.map((each) => each.process)].flatMap(({ pid }) => pid ?? []),
  ];
  const cpuMs = (): number => pids.reduce((sum, pid) => sum + cpuMsOf(pid), 0);

  const sampleStore = async (): Promise<void> => {
    for (const { name, bytes } of await archive.sizes()) record(name, 'kB stored', bytes / 1e3);
  };
  const sampling = stage.scope.child();
  sampling.every(STORE_EVERY_MS, () => void sampleStore().catch(stage.abort));

  const [began, cpuBefore] = [Date.now(), cpuMs()];
  for (let sample = 1; sample <= SAMPLES; sample++) {
    await stage.scope.sleep(began + (sample * lengthMs) / SAMPLES - Date.now());
    for (const replica of services.all) {
      record(replica.name, 'MB in use', Number(await ask(stage, replica, 'bytes')) / 1e6);
      record(replica.name, 'MB resident', replica.memoryMb);
    }
    const stored = (await archive.sizes()).map(({ name, subjects }) => `${subjects.length} in ${name}`).join(', ');
    const load = Math.round((100 * (cpuMs() - cpuBefore)) / (Date.now() - began));
    stage.say(`${churn.hosts} hosts so far, on ${load}% of a core; subjects: ${stored}`);
  }
  await sampling.end();

  const lastOld = churn.hosts / 3;
  const oldIn = (text: string): number[] => hostsIn(text).filter((host) => host < lastOld);
  const remembered = new Map((await archive.sizes()).map(({ name, subjects }) => [name, oldIn(subjects.join())]));
  for (const replica of services.all) remembered.set(replica.name, oldIn(await ask(stage, replica, 'heapsnapshot')));
  return { series: [...series.values()], remembered };
}
