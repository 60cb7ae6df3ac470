import { json } from 'node:stream/consumers';
import { messageOf, MusterError, SECOND } from '@muster/contracts/core';
import {
  CHECK,
  compileFilter,
  ConsulError,
  describeSelf,
  describeService,
  isRead,
  noSuchRoute,
  requireMethod,
  SERVICE,
  serviceIdOf,
} from '@muster/domain/consul/api';
import { bounded } from '@muster/platform/http';
import { jsonAnswer, type Answer, type ConsulRequest } from '@muster/views/consul';
import { localChecks, localInstances, type LocalAgent, type LocalInstance } from './local.ts';
import { relay } from './relay.ts';
import type { Writes } from './writes.ts';

const LARGEST_BODY_KIB = 512;
const TOO_LARGE = new ConsulError(413, `the body is too large; keep it within ${LARGEST_BODY_KIB} KiB`);
/** For this long after a write, a read waits to see it. */
const FRESH_MS = 2 * SECOND;

const bodyOf = ({ raw }: ConsulRequest): Promise<unknown> =>
  json(bounded(raw, LARGEST_BODY_KIB * 1024, TOO_LARGE)).catch((error: unknown) => {
    throw error instanceof MusterError
      ? error
      : new MusterError('invalid', `Request decode failed: ${messageOf(error)}; send JSON`);
  });

const routesOf = <T>(
  routes: Record<string, (request: ConsulRequest) => T>,
): Map<string, (request: ConsulRequest) => T> => new Map(Object.entries(routes));

function localReads(agent: LocalAgent): Map<string, (request: ConsulRequest) => unknown> {
  const services = (): LocalInstance[] => localInstances(agent).filter(({ service }) => service !== '');
  return routesOf<unknown>({
    'agent/services': ({ parameters }) => {
      const chosen = services()
        .map(describeService)
        .filter(compileFilter(parameters.get('filter'), SERVICE));
      return Object.fromEntries(chosen.map((service) => [service.ID, service]));
    },
    'agent/service/': ({ name, parameters }) => {
      if (parameters.has('hash'))
        throw new ConsulError(501, 'an agent does not block on a hash; watch /v1/health/service');
      const instance = services().find((each) => serviceIdOf(each) === name);
      if (!instance) throw new MusterError('not-found', `unknown service ID: ${name}`);
      return describeService(instance);
    },
    'agent/checks': ({ parameters }) => {
      // The node's own workload comes last, so its checks replace their copies in the services.
      const byId = new Map(
        localInstances(agent)
          .flatMap((each) => localChecks(agent, each))
          .map((check) => [check.CheckID, check]),
      );
      const matches = compileFilter(parameters.get('filter'), CHECK);
      return Object.fromEntries([...byId].filter(([, check]) => matches(check)));
    },
    'agent/self': async (request) => {
      const { body } = await relay(agent.bus, { ...request, route: 'catalog/datacenters' }, false);
      const [datacenter = ''] = JSON.parse(String(body?.plain)) as string[];
      return describeSelf(datacenter, agent.bus.identity.name, agent.config.defaults.hostAddress ?? '127.0.0.1', false);
    },
  });
}

function localWrites(writes: Writes): Map<string, (request: ConsulRequest) => Promise<void>> {
  const setTo =
    (status: string) =>
    ({ name, parameters }: ConsulRequest) =>
      writes.setCheck(name, status, parameters.get('note') ?? '');
  return routesOf({
    'agent/service/register': async (request) => writes.registerService(await bodyOf(request), request.parameters),
    'agent/service/deregister/': ({ name }) => writes.deregisterService(name),
    'agent/service/maintenance/': ({ name, parameters }) => writes.setMaintenance(name, parameters),
    'agent/maintenance': ({ parameters }) => writes.setMaintenance(undefined, parameters),
    'agent/check/register': async (request) => writes.registerCheck(await bodyOf(request)),
    'agent/check/deregister/': ({ name }) => writes.deregisterCheck(name),
    'agent/check/update/': async (request) => writes.updateCheck(request.name, await bodyOf(request)),
    'agent/check/pass/': setTo('passing'),
    'agent/check/warn/': setTo('warning'),
    'agent/check/fail/': setTo('critical'),
  });
}

/** What is about this host is answered here, and the rest by the service consul-api. */
export function agentRoutes(agent: LocalAgent, writes: Writes): (request: ConsulRequest) => Promise<Answer> {
  const { clock } = agent.bus.context;
  const [readRoutes, writeRoutes] = [localReads(agent), localWrites(writes)];
  let wroteAt = -Infinity;
  return async (request) => {
    const [read, write] = [readRoutes.get(request.route), writeRoutes.get(request.route)];
    if (!read && !write && !isRead(request.route)) throw noSuchRoute(request);
    requireMethod(write ? 'PUT' : 'GET', request.raw.method);
    if (read) return jsonAnswer(await read(request));
    if (!write) return relay(agent.bus, request, clock.monotonic() < wroteAt + FRESH_MS);
    await write(request);
    wroteAt = clock.monotonic();
    return {};
  };
}
