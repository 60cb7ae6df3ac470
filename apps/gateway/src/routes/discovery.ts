import { MusterError } from '@muster/contracts/core';
import { inSlices } from '@muster/platform/runtime';
import type { TrafficView } from '@muster/views/traffic';
import * as z from 'zod';
import { filterQuery, matches, seenBy, type Filter } from '../filters.ts';
import { lazily } from '../http/batches.ts';
import { flag, route, type Route } from '../http/route.ts';
import type { HealthView } from '../views/health.ts';
import { groupOf, targetOf, withTraffic, type Target } from '../views/targets.ts';

const isPort = (text: string): boolean =>
  /^\d+$/.test(text) ? Number(text) >= 1 && Number(text) <= 65535 : /^[a-z\d][-a-z\d]*$/i.test(text);

const discoveryQuery = filterQuery.extend({
  tag: z.string().optional().describe('Only workloads with this tag.'),
  port: z
    .string()
    .refine(isPort, "is not a port; write a port's name, or a number from 1 to 65535")
    .optional()
    .describe('The port to scrape, by name or number. By default metrics, else http, else the only one.'),
  routable: flag.describe('Only instances that get traffic, which includes failing open.'),
});

export const discoveryRoutes = (traffic: TrafficView, health: HealthView): Route[] => [
  route('GET', '/v1/sd/prometheus', {
    id: 'discoverPrometheusTargets',
    summary: "Targets for Prometheus's HTTP service discovery",
    gives: { 200: { one: 'PrometheusTargets' } },
    reach: 'filtered',
    query: discoveryQuery,
    handle: async ({ caller, query: { tag, port, routable, ...given } }) => {
      const filter = seenBy<Filter>(caller, given);
      const { namespace, service, within } = filter;
      // Whether a service fails open depends on all its instances, so narrower filters come afterwards.
      const [wide, all] = [{ namespace, service, within }, [] as Target[]];
      const { scope } = traffic.store.bus.context;
      await inSlices(scope, [...traffic.keysAmong(health.list(wide).keys)], (key) => {
        const event = traffic.instance(key);
        const target = event && matches(wide, event) && targetOf(event, port);
        if (target) all.push(target);
      });
      // Prometheus would take a part of the list for all of it.
      if (scope.isOver()) throw new MusterError('unavailable', 'the gateway is stopping; try again');
      const targets = (routable ? withTraffic(all) : all).filter(
        ({ event }) =>
          matches(filter, event) && (tag === undefined || (event.tags.includes(tag) && (event.routable || !routable))),
      );
      return { items: lazily(targets, groupOf), isBare: true };
    },
  }),
];
