import { allKinds } from '@muster/contracts';
import { USUAL_PORTS } from '@muster/contracts/core';
import { httpSettings, requireTls } from '@muster/platform/http';
import { Bus, busSettings } from '@muster/platform/nats';
import { defineService, setting, wholeNumber } from '@muster/platform/runtime';
import { Store } from '@muster/platform/store';
import { Callers } from '@muster/views/callers';
import { MeshView } from '@muster/views/mesh';
import { TrafficView, viewSettings } from '@muster/views/traffic';
import { withAudit } from './audit/routes.ts';
import { serve } from './http/server.ts';
import { bulkRoutes } from './routes/bulk.ts';
import { checkRoutes } from './routes/checks.ts';
import { consoleRoutes } from './routes/console.ts';
import { discoveryRoutes } from './routes/discovery.ts';
import { eventRoutes } from './routes/events.ts';
import { explainRoutes } from './routes/explain.ts';
import { healthRoutes } from './routes/health.ts';
import { historyRoutes } from './routes/history.ts';
import { repairRoutes } from './routes/repairs.ts';
import { resourceRoutes } from './routes/resources.ts';
import { withStaleness } from './routes/staleness.ts';
import { subscriptionRoutes } from './routes/subscriptions.ts';
import { tokenRoutes } from './routes/tokens.ts';
import { waitingRoutes } from './routes/waiting.ts';
import { webhookRoutes } from './routes/webhooks.ts';
import { AgentView } from './views/agents.ts';
import { HealthView } from './views/health.ts';
import { IncidentView } from './views/incidents.ts';
import { RepairView } from './views/repairs.ts';
import { ResourceView } from './views/resources.ts';
import { RollView } from './views/rolls.ts';
import { StalenessView } from './views/staleness.ts';
import { TotalsView } from './views/totals.ts';
import { WebhookView } from './views/webhooks.ts';
import { WorkloadView } from './views/workloads.ts';

export const gateway = defineService({
  name: 'gateway',
  heap: 'tight',
  settings: {
    ...httpSettings(USUAL_PORTS.gateway),
    maxStreams: setting(wholeNumber(1, 1_000_000), 'the most event streams that it serves at once', '10000'),
    maxSubscriptions: setting(
      wholeNumber(1, 1_000_000),
      'the most durable subscriptions that it lets there be',
      '1000',
    ),
    holdInstances: viewSettings.holdInstances,
    ...busSettings,
  },
  start(context, settings) {
    if (settings.credentials) requireTls(settings);
    const bus = Bus.forService(context, settings);
    const store = new Store(bus, { packed: true });
    const callers = new Callers(store, settings.credentials !== undefined);
    const health = new HealthView(store);
    const traffic = new TrafficView(store, settings.holdInstances);
    const totals = new TotalsView(store);
    const workloads = new WorkloadView(store, health);
    const meshes = new MeshView(store);
    const repairs = new RepairView(store, health);
    const webhooks = new WebhookView(store);
    const incidents = new IncidentView(store, health);
    const special = [
      workloads,
      incidents,
      new RollView(store, meshes),
      repairs,
      repairs.policies,
      webhooks,
      new AgentView(store),
    ];
    const others = allKinds
      .filter((kind) => !special.some((view) => view.kind === kind))
      .map((kind) => new ResourceView(store, kind));
    const views = [...special, ...others] as ResourceView[];
    const routes = [
      ...views.flatMap((view) => resourceRoutes(bus, view)),
      ...healthRoutes(health, totals, workloads),
      ...historyRoutes(store, health),
      ...waitingRoutes(store, health),
      ...discoveryRoutes(traffic, health),
      ...explainRoutes(store, totals, workloads, meshes, repairs, incidents),
      ...repairRoutes(bus, health, workloads, repairs),
      ...webhookRoutes(bus, webhooks),
      ...tokenRoutes(bus, callers),
      ...consoleRoutes(),
      ...eventRoutes(context.scope, health),
      ...subscriptionRoutes(bus, health, settings.maxSubscriptions),
      ...checkRoutes(bus, health, workloads),
    ];
    const staleness = new StalenessView(store);
    store.start();
    const audited = withAudit(bus, withStaleness(staleness, routes));
    return serve(store, settings, callers, [...audited, ...bulkRoutes(views, audited)]);
  },
});
