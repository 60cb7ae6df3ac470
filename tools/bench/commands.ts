import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Scope } from '@muster/platform/runtime';
import { stringify } from 'yaml';
import { megabytesOf } from '../usage.ts';
import { secondsFor, within, type Benchmark, type Figures, type Run } from './benchmark.ts';
import { Deployment } from './deployment.ts';
import { addressOf, serviceOf } from './layout.ts';
import { registerFleet } from './load.ts';
import { MUSTER_BIN, scratchDir, startNats } from './processes.ts';

const WORKLOADS = 2000;
const LARGER = 10;
/** Of those that agents report for, in another namespace. One of them keeps changing. */
const BYSTANDERS = 10;
const PAUSE_MS = 20;
/** Past this, ten times the work has taken more than its share. */
const MOST_GROWTH = 1.5 * LARGER;

/** In this order. FOLDER holds the files, and each command's output under its name. */
const COMMANDS = {
  apply: 'apply -f FOLDER/workloads.yaml',
  applyUnchanged: 'apply -f FOLDER/workloads.yaml',
  getTable: 'get workloads',
  getJson: 'get workloads -o json',
  getYaml: 'get workloads -o yaml',
  applyJson: 'apply -f FOLDER/getJson',
  applyYaml: 'apply -f FOLDER/getYaml',
  getHealth: 'get health',
  getServices: 'get services',
  applyMaintenances: 'apply -f FOLDER/maintenances.yaml',
  applyPolicies: 'apply -f FOLDER/policies.yaml',
  delete: 'delete -f FOLDER/workloads.yaml',
};

type Cost = Readonly<{ seconds: number; megabytes: number; changeMs: number }>;

/** Commands on a usual fleet and on one ten times that: their time, their memory, and the slowest change meanwhile. */
export const commands: Benchmark = async (run) => {
  const workloads = Math.ceil(WORKLOADS * run.scale);
  const usual = await within(run, (part) => runAll(part, workloads));
  const large = await within(run, (part) => runAll(part, LARGER * workloads));
  const figures: Record<string, Figures> = {};
  for (const [name, { seconds, megabytes, changeMs }] of large) {
    const growth = seconds / (usual.get(name)?.seconds ?? NaN);
    if (growth > MOST_GROWTH)
      console.error(`  ${name} takes ${growth.toFixed(0)} times as long for ${LARGER} times the work`);
    figures[`${name}UsualSeconds`] = { muster: usual.get(name)?.seconds };
    figures[`${name}Seconds`] = { muster: seconds };
    figures[`${name}Mb`] = { muster: megabytes };
    figures[`${name}OtherChangeMs`] = { muster: changeMs };
  }
  return figures;
};

async function runAll({ scope, connections }: Run, workloads: number): Promise<Map<string, Cost>> {
  const folder = await scratchDir(scope);
  writeManifests(folder, workloads);
  const { url: natsUrl } = await startNats(scope);
  const deployment = await Deployment.start(scope, { natsUrl, workloads: BYSTANDERS, connections });
  await registerFleet(deployment, BYSTANDERS);
  const costs = new Map<string, Cost>();
  for (const [name, line] of Object.entries(COMMANDS)) {
    await deployment.whenAtRest();
    const args = line.split(' ').map((word) => word.replace('FOLDER', folder));
    costs.set(name, await costOf(scope, deployment, [...args, '-n', 'shop'], join(folder, name)));
  }
  return costs;
}

async function costOf(scope: Scope, deployment: Deployment, args: readonly string[], output: string): Promise<Cost> {
  const file = openSync(output, 'w');
  const env = { MUSTER_URL: deployment.service('gateway').url };
  const child = spawn(process.execPath, [MUSTER_BIN, ...args], { env, stdio: ['ignore', file, 'pipe'] });
  closeSync(file);
  scope.defer(() => child.kill());
  let errors = '';
  child.stderr?.on('data', (chunk: Buffer) => (errors += chunk.toString()));
  const seconds = secondsFor(() => once(child, 'exit'));
  let [megabytes, changeMs] = [0, 0];
  while (child.exitCode === null && child.signalCode === null) {
    // A process that has just ended has no figure.
    megabytes = megabytesOf(child.pid ?? 0, 'VmHWM') || megabytes;
    changeMs = Math.max(changeMs, 1000 * (await secondsFor(() => deployment.change([0]))));
    await scope.sleep(PAUSE_MS);
  }
  if (child.exitCode !== 0 || statSync(output).size === 0) throw new Error(`${args.join(' ')} failed: ${errors}`);
  return { seconds: await seconds, megabytes, changeMs };
}

/** A maintenance and a policy for every twenty workloads. */
function writeManifests(folder: string, workloads: number): void {
  const write = (file: string, kind: string, length: number, specOf: (index: number) => object): void => {
    const documents = Array.from({ length }, (_, index) => {
      const metadata = { name: `d-${index}`, labels: { app: serviceOf(index), batch: `b-${Math.floor(index / 20)}` } };
      return stringify({ apiVersion: 'muster.dev/v1', kind, metadata, spec: specOf(index) });
    });
    writeFileSync(join(folder, file), documents.join('---\n'));
  };
  const selectorOf = (index: number): object => ({ matchLabels: { batch: `b-${index}` } });
  write('workloads.yaml', 'Workload', workloads, (index) => ({
    service: serviceOf(index),
    address: addressOf(index),
    ports: { http: 8080 },
  }));
  write('maintenances.yaml', 'Maintenance', workloads / 20, (index) => ({ selector: selectorOf(index) }));
  write('policies.yaml', 'RemediationPolicy', workloads / 20, (index) => ({
    selector: selectorOf(index),
    unhealthyConditions: [{ type: 'Live', status: 'False', timeout: '5m' }],
    steps: [{ agent: { action: 'restart' } }],
  }));
}
