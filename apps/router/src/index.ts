import { busSettings } from '@muster/platform/nats';
import { defineService, hostAndPort, Scope, type Context } from '@muster/platform/runtime';
import { announceProgress, openTraffic, Resolver } from '@muster/views/traffic';
import { Drains } from './drains.ts';
import { findHaproxy } from './haproxy/find.ts';
import { HaproxySupervisor } from './haproxy/supervisor.ts';
import { checkPorts } from './ports.ts';
import { addProbes, type Probed } from './probes.ts';
import { Routes } from './routes.ts';
import { routerSettings, type RouterSettings } from './settings.ts';

const LOOPBACK_FOR: Readonly<Record<string, string>> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

export const router = defineService({
  name: 'router',
  endpointPort: 7408,
  hasOwnReadiness: true,
  settings: { ...routerSettings, ...busSettings },
  async start(outer, settings, env) {
    const { log } = outer;
    const binary = findHaproxy(settings.haproxy, env);
    let probed: Probed | undefined = undefined;
    addProbes(outer, () => probed);
    const httpPort = await checkPorts(settings);
    const url = `http://${hostAndPort(LOOPBACK_FOR[settings.bind] ?? settings.bind, httpPort)}`;

    // Traffic goes on following health after the process is told to stop, so all of that has a longer scope.
    const scope = new Scope((error) => log.error({ err: error }, 'a clean-up failed'), outer.clock);
    outer.scope.defer(() => scope.end());
    const context: Context = { ...outer, scope, readyWhen: () => undefined };
    const routes = new Routes(settings);
    const haproxy = new HaproxySupervisor(context, routes, { ...settings, binary, env, httpPort });
    probed = { url, haproxy };

    const resolver = new Resolver(context, (change) => routes.take(change));
    const view = openTraffic(context, settings);
    view.changes.on(scope, (change) => resolver.take(change));
    view.firstSync.on(scope, () => void resolver.settle().then(() => haproxy.load()));
    const drains = new Drains(context, routes, haproxy);
    view.changes.on(scope, (change) => drains.take(change));
    announceProgress(view, () => drains.review());
    view.store.start();
    await haproxy.start();
    outer.scope.defer(() => shutDown(context, haproxy, settings));
    log.info({ url }, 'routing');
    return url;
  },
});

/** Readiness already fails. Load balancers get time to notice, and then open connections get time to finish. */
async function shutDown({ scope, log }: Context, haproxy: HaproxySupervisor, settings: RouterSettings): Promise<void> {
  const { gracefulShutdownDelay, maxShutdownTimeout } = settings;
  log.info({ delayMs: gracefulShutdownDelay }, 'serving on before it drains; a second signal exits at once');
  await scope.sleep(gracefulShutdownDelay);
  await Promise.race([haproxy.drain(), scope.sleep(maxShutdownTimeout)]);
}
