import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parse } from 'yaml';

export const ALERTS_FILE = resolve('deploy/helm/muster/monitoring/alerts.yaml');

export const alerts = parse(readFileSync(ALERTS_FILE, 'utf8')).groups.flatMap(({ rules }) => rules);

const { panels, templating } = JSON.parse(readFileSync('deploy/helm/muster/monitoring/dashboard.json', 'utf8'));

/** The dashboard's queries, as Grafana would send them. */
export const dashboardQueries = [
  ...panels.flatMap(({ targets }) => targets.map(({ expr }) => expr)),
  ...templating.list.flatMap(({ query }) => /^label_values\((\w+),/.exec(query)?.[1] ?? []),
].map((query) => query.replaceAll('$__rate_interval', '1m').replaceAll('$job', '.+'));

/** What is left of a query without its labels, ranges, functions and operators. */
export function metricsIn(query: string): string[] {
  const bare = query.replace(/\{[^}]*\}|\[[^\]]*\]|\b(by|on|group_right) \([^)]*\)|offset \w+/g, ' ');
  const words = bare.match(/\b[a-z_]\w*\b(?!\()/g) ?? [];
  return words.filter((word) => !['sum', 'max', 'group', 'avg', 'and', 'or', 'unless'].includes(word));
}
