import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'undici';
import { MUSTER_BIN } from '../processes.ts';
import type { Row } from './stage.ts';

/** How often a job that does not grow is done, so that it takes long enough to time. */
const REPEATS = 50;
const WORKLOAD = '/v1/namespaces/default/workloads/w-0';
const SUBSCRIPTION = '/v1/namespaces/default/subscriptions/bench';

/** Takes `[METHOD ]PATH[ BODY]`. The answer is received and not read. */
export async function ask(url: string, line: string): Promise<void> {
  const [method, path, body] = line.startsWith('/') ? ['GET', line] : line.split(' ');
  const headers = body === undefined ? {} : { 'content-type': 'application/json' };
  const answer = await request(`${url}${path}`, { method, headers, body });
  if (answer.statusCode >= 300) throw new Error(`${line} failed: ${await answer.body.text()}`);
  await once(answer.body.resume(), 'end');
}

function route(lines: readonly string[], isConstant = false): Row {
  const all = Array.from({ length: isConstant ? REPEATS : 1 }, () => lines).flat();
  return {
    isConstant,
    prepare: ({ gateway: { pid, url } }) => ({
      pid,
      async run() {
        for (const line of all) await ask(url, line);
      },
    }),
  };
}

const growing = (...lines: string[]): Row => route(lines);
const constant = (...lines: string[]): Row => route(lines, true);

/** `commands` has the writes of resources. */
export const ROUTES: Record<string, Row> = {
  routeHealth: growing('/v1/health'),
  routeHealthOfOne: constant('/v1/health?workload=w-0'),
  routeHealthByState: constant('/v1/health?state=dead'),
  routeServices: growing('/v1/services'),
  routeStates: constant('/v1/states'),
  routeWorkloads: growing('/v1/workloads'),
  routeWorkload: constant(WORKLOAD),
  routeAgents: growing('/v1/agents'),
  routeWorkloadHistory: constant(`${WORKLOAD}/history`),
  routeHistory: growing('/v1/namespaces/default/history'),
  routeAvailability: growing('/v1/availability'),
  routeExplain: constant(`${WORKLOAD}/explain`, '/v1/namespaces/default/explain'),
  routeWait: growing('/v1/wait?namespace=default'),
  routePrometheus: growing('/v1/sd/prometheus'),
  routePrometheusOfOne: constant('/v1/sd/prometheus?service=s-0'),
  routeRepairs: constant('/v1/repairs'),
  routeBrake: growing('POST /v1/repairs/pause {}', 'POST /v1/repairs/resume {}'),
  routeRelease: growing('/v1/repairs/release'),
  routeChecks: constant(
    `PUT ${WORKLOAD}/checks/own {"status":"passing","role":"advisory"}`,
    `DELETE ${WORKLOAD}/checks/own`,
    `POST ${WORKLOAD}/run-checks {}`,
  ),
  routeSubscription: growing(
    `PUT ${SUBSCRIPTION} {}`,
    `POST ${SUBSCRIPTION}/pull-batch {}`,
    '/v1/subscriptions',
    `DELETE ${SUBSCRIPTION}`,
  ),
  routeOthers: constant('/v1/stale', '/v1/whoami', '/v1/audit?since=1s', '/v1/incidents'),
  routeOpenApi: constant('/openapi.json'),
};

const command = (line: string, isConstant = false): Row => ({
  isConstant,
  prepare({ gateway }, scope) {
    const env = { MUSTER_URL: gateway.url };
    const child = spawn(process.execPath, [MUSTER_BIN, ...line.split(' ')], { env, stdio: ['ignore', 'ignore', 2] });
    scope.defer(() => child.kill());
    return {
      pid: child.pid ?? 0,
      async run() {
        await once(child, 'exit');
        if (child.exitCode !== 0) throw new Error(`muster ${line} failed`);
      },
    };
  },
});

/** Those that `commands` lacks. */
export const READING_COMMANDS: Record<string, Row> = {
  getAgents: command('get agents'),
  describe: command('describe workload w-0', true),
  explain: command('explain w-0', true),
  wait: command('wait service/large --for state=healthy'),
  history: command('history'),
  availability: command('availability'),
  audit: command('audit', true),
  repairsStatus: command('repairs status', true),
  plan: command('plan --live'),
};
