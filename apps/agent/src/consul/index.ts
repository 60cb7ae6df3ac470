import { createServer } from 'node:http';
import { MusterError } from '@muster/contracts/core';
import { listenUntilEnd, requireOwnSite } from '@muster/platform/http';
import type { Context } from '@muster/platform/runtime';
import { consulListener } from '@muster/views/consul';
import type { LocalAgent } from './local.ts';
import { reapCriticalServices } from './reaper.ts';
import { registryPath } from './registry-file.ts';
import { Registry } from './registry.ts';
import { agentRoutes } from './routes.ts';
import { Writes } from './writes.ts';

const LOOPBACK = '127.0.0.1';

interface ConsulApi {
  readonly extend: Registry['extend'];
  serve(agent: LocalAgent): void;
}

/** Comes ahead of the agent, whose first hello must have all that was registered. */
export async function openConsulApi(context: Context, port: number, dataDir: string): Promise<ConsulApi> {
  const registry = new Registry(registryPath(dataDir), context.log);
  let routes: ReturnType<typeof agentRoutes> | undefined;
  const listener = consulListener(context, (request) => {
    requireOwnSite(request.raw, { host: LOOPBACK, allowedHosts: [] });
    if (!routes) throw new MusterError('unavailable', 'the agent is starting; try again');
    return routes(request);
  });
  const url = await listenUntilEnd(context, createServer(listener), { host: LOOPBACK, port }, '--consul-api');
  return {
    extend: registry.extend,
    serve(agent) {
      const writes = new Writes(agent, registry);
      routes = agentRoutes(agent, writes);
      reapCriticalServices(context, agent, registry, writes);
      context.log.info({ url }, "serving Consul's API");
    },
  };
}
