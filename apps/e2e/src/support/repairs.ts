import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@muster/testing';
import { manifest, quick } from './scenarios.ts';
import { send } from './http.ts';

/** The services that a repair needs, and the gateway. */
export const REPAIR_SERVICES = ['registration', 'health-aggregation', 'remediation', 'gateway'];

export const RESTART = { agent: { action: 'restart' }, timeout: '1m' };

/** Repairs the workloads labelled with its name as soon as they are dead, and once. */
export const policy = (name, spec = {}) =>
  manifest('RemediationPolicy', name, {
    selector: { matchLabels: { app: name } },
    unhealthyConditions: [{ type: 'Live', status: 'False', timeout: '100ms' }],
    steps: [RESTART],
    maxAttempts: 1,
    ...spec,
  });

/** A workload that is dead while its file `down` exists. Its actions are scripts that note each run. */
export function patient(name, app, scripts: Record<string, string> = { restart: 'rm down' }) {
  const folder = tempDir();
  const command = (script) => ({ command: ['sh', '-c', `cd "$0"; ${script}`, folder] });
  const path = (file) => join(folder, file);
  const actions = Object.entries(scripts).map(([action, script]) => [
    action,
    command(`echo ${action} >> runs; ${script}`),
  ]);
  return {
    path,
    runs: () => (existsSync(path('runs')) ? readFileSync(path('runs'), 'utf8').trim().split('\n') : []),
    entry: {
      name,
      labels: { app },
      checks: [quick('alive', { role: 'liveness', exec: command('test ! -e down'), periodSeconds: 0.25 })],
      actions: Object.fromEntries(actions),
    },
  };
}

export async function repairsOf(fleet, app) {
  return (await send(fleet, `GET /v1/namespaces/default/remediations?labelSelector=app%3D${app}`)).body.items;
}

/** What a command that must succeed prints. */
export async function outputOf(fleet, line) {
  const { code, stdout, stderr } = await fleet.muster(line.split(' '));
  if (code !== 0) throw new Error(`muster ${line} failed:\n${stdout}${stderr}`);
  return stdout;
}
