import { apiCalls, commands, kinds, SetCheck, type CheckResult, type Draft, type Workload } from '@muster/contracts';
import { LONGEST_TIMER_MS, MusterError, SECOND } from '@muster/contracts/core';
import { fields } from '@muster/domain/manifests';
import { CHECK_ROLES, checksOf, findCondition, LONGEST_CHECK_MESSAGE } from '@muster/domain/model';
import { call, type Bus } from '@muster/platform/nats';
import { titleOf } from '@muster/platform/store';
import * as z from 'zod';
import { route, timeToLive, type Request, type Route } from '../http/route.ts';
import type { HealthView } from '../views/health.ts';
import type { WorkloadView } from '../views/workloads.ts';
import { writerQuery } from './writers.ts';

const WORKLOAD = '/v1/namespaces/{namespace}/workloads/{name}';
const AGENT_MARGIN_MS = 5 * SECOND;

const checkBody = z.strictObject({
  status: z.enum(['passing', 'warning', 'failing']).describe("The check's result."),
  message: z.string().default('').describe(`For people. The first ${LONGEST_CHECK_MESSAGE} characters are kept.`),
  role: z
    .enum(CHECK_ROLES)
    .optional()
    .describe('What a failure means for the state. It is needed to add a check, and kept after that.'),
  ttl: timeToLive.describe('The check fails unless it is set again within this duration.'),
});

type CheckRequest = Request<z.output<typeof writerQuery>, unknown>;

export function checkRoutes(bus: Bus, health: HealthView, workloads: WorkloadView): Route[] {
  /** The check and its workload are those of the path, and its writer is that of the query. */
  async function setCheck({ path, query }: CheckRequest, { result, added, remove }: Draft<SetCheck>): Promise<void> {
    const request = SetCheck.create({
      namespace: path.namespace,
      workload: path.name,
      result: { ...result, name: path.check },
      added: { ...added, manager: query.manager },
      takeOver: query.takeOver,
      remove,
    });
    await call(bus, apiCalls.setCheck, request);
    await health.catchUp();
  }

  /** A check-in gives a result in the name of whoever added the check. With its terms it could have a workload restarted. */
  function asCheckIn<Given extends Request<CheckRequest['query'], z.output<typeof checkBody>>>(request: Given): Given {
    const { caller, path, query, body } = request;
    const refuse = (what: string): MusterError => new MusterError('forbidden', `${caller.name} ${what}`);
    const { workload = '', check = '' } = caller.checkIn ?? {};
    if (path.name !== workload || path.check !== check)
      throw refuse(`may set only the check ${check} of ${workload}; use another token`);
    const { conditions } = workloads.healthOf(workloads.get(path.namespace, path.name).resource);
    const added = findCondition(conditions, `check/${check}`)?.added;
    if ((body.role ?? added?.role) !== added?.role || (body.ttl ?? added?.ttl) !== added?.ttl || query.takeOver)
      throw refuse('may give only a status and a message; have an operator add the check, with its role and ttl');
    return { ...request, query: { ...query, manager: added?.manager ?? query.manager } };
  }

  return [
    route('PUT', `${WORKLOAD}/checks/{check}`, {
      id: 'setCheck',
      summary: 'Set the result of a ttl check, or add a check',
      gives: { 204: {} },
      takesCheckIns: true,
      query: writerQuery,
      body: checkBody,
      handle: async (given) => {
        const request = given.caller.role === 'check-in' ? asCheckIn(given) : given;
        const { status, message, role, ttl } = request.body;
        const result = { status, message: message.slice(0, LONGEST_CHECK_MESSAGE) };
        await setCheck(request, { result, added: { role, ttl } });
        // A job may set the same result every minute.
        request.note(`set the check ${request.path.check} of ${request.path.name} to ${status}`, true);
      },
    }),
    route('DELETE', `${WORKLOAD}/checks/{check}`, {
      id: 'removeCheck',
      summary: 'Remove a check that was added',
      gives: { 204: {} },
      query: writerQuery,
      handle: (request) => setCheck(request, { remove: true }),
    }),
    route('POST', `${WORKLOAD}/run-checks`, {
      id: 'runChecks',
      summary: "Have a workload's agent run its checks now",
      gives: { 200: { list: 'CheckResult' } },
      body: z.strictObject({
        check: fields.checkName.optional().describe('The one check to run. By default, all.'),
      }),
      handle: async ({ path, body }) => ({
        items: await runChecks(bus, workloads.get(path.namespace, path.name).resource, body.check),
      }),
    }),
  ];
}

async function runChecks(bus: Bus, workload: Workload, only: string | undefined): Promise<readonly CheckResult[]> {
  const { namespace, name } = workload.metadata;
  const { agent, session } = workload.status;
  const title = titleOf(kinds.Workload, namespace, name);
  const all = checksOf(workload);
  const checks = all.filter((check) => only === undefined || check.name === only);
  if (only !== undefined && checks.length === 0) {
    const known = all.length === 0 ? 'it has none' : `use ${all.map((check) => check.name).join(', ')}`;
    throw new MusterError('not-found', `${title} has no check ${only} that an agent runs; ${known}`);
  }
  if (workload.spec.probeFrom)
    throw new MusterError(
      'conflict',
      `probers check ${title}, at their own pace; "muster explain" shows what each has found`,
    );
  if (agent === '' || !session) {
    const cure = "add it to an agent's file";
    throw new MusterError('conflict', `no agent reports for ${title}, so its checks cannot run; ${cure}`);
  }
  // The checks run side by side, but each may first have to finish a run that is under way.
  const slowest = Math.max(0, ...checks.map(({ timeoutSeconds }) => timeoutSeconds * SECOND));
  const timeoutMs = Math.min(Math.ceil(2 * slowest) + AGENT_MARGIN_MS, LONGEST_TIMER_MS);
  const options = { to: { namespace, name: agent }, timeoutMs };
  const { results } = await call(bus, commands.runChecks, { session, workload: name, check: only ?? '' }, options);
  return results;
}
