import * as z from 'zod';
import { route, type Operation, type Route } from '../http/route.ts';

const text = { file: 'text/plain' };
const verdicts = { 200: text, 500: { ...text, when: 'A check fails' } };
const probeQuery = z.object({
  verbose: z.string().optional().describe('List the checks even if all pass.'),
  exclude: z.array(z.string()).optional().describe('Checks to leave out.'),
});

const probes = (path: string, quality: string): Omit<Operation, 'method'>[] => [
  { path, id: `probe${quality}`, summary: `${quality} of the gateway`, query: probeQuery, gives: verdicts },
  {
    path: `${path}/{check}`,
    id: `probe${quality}Check`,
    summary: `One check of the gateway's ${quality.toLowerCase()}`,
    gives: { ...verdicts, 404: { ...text, when: 'There is no such check' } },
  },
];

/** What every process serves, in front of the routes. */
const ENDPOINTS = [
  ...probes('/healthz', 'Liveness'),
  ...probes('/healthz/ready', 'Readiness'),
  { path: '/metrics', id: 'getMetrics', summary: 'Metrics, for Prometheus', gives: { 200: text } },
].map((endpoint): Operation => ({ ...endpoint, method: 'GET', reach: 'public' }));

/** The routes, and one more that describes them all. */
export function withOpenApi(routes: readonly Route[]): Route[] {
  let document: Promise<object> | undefined;
  const own: Route = route('GET', '/openapi.json', {
    id: 'getOpenApi',
    summary: 'This document',
    gives: { 200: { file: 'application/json' } },
    reach: 'public',
    handle: async () => {
      document ??= import('../openapi/document.ts').then((made) =>
        made.openApiDocument([...routes, own, ...ENDPOINTS]),
      );
      return { body: await document };
    },
  });
  return [...routes, own];
}
