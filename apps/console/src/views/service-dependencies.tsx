import type { ServiceHealth } from '@muster/contracts';
import { dependenciesIn } from '@muster/domain/incidents/graph';
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { useReading } from '../data/reading.ts';
import type { List, ServicePolicy } from '../data/shapes.ts';
import { Card } from '../parts/page.tsx';
import { linkToService, lookOfService, rankOf, ServiceStatus } from '../parts/service-status.tsx';
import { Status } from '../parts/status.tsx';
import { figure } from '../words.ts';

const BOX = { width: 150, height: 46 };
const STEP = { x: 190, y: 56 };
const MOST_IN_A_COLUMN = 8;
const DEEPEST = 3;

interface Props {
  /** The service's key. */
  readonly own: string;
  readonly services: ReadonlyMap<string, ServiceHealth>;
}

/** Those that depend on it, itself, and then a column for each step down. Each service is in one, as far right as it can be. */
function columnsOf(edges: ReadonlyMap<string, readonly string[]>, own: string): string[][] {
  const columns = [[...edges].filter(([, needs]) => needs.includes(own)).map(([key]) => key), [own]];
  for (let depth = 0; depth < DEEPEST; depth++)
    columns.push([...new Set(columns.at(-1)?.flatMap((key) => edges.get(key) ?? []))]);
  const columnOf = new Map([...columns.flatMap((keys, at) => keys.map((key) => [key, at] as const)), [own, 1]]);
  return columns.map((keys, at) => keys.filter((key) => columnOf.get(key) === at)).filter((keys) => keys.length > 0);
}

export function Dependencies({ own, services }: Props): VNode | null {
  const { value } = useReading<List<ServicePolicy>>('v1/servicepolicies');
  const edges = useMemo(() => {
    const policies = (value?.items ?? []).map(({ metadata, spec: { service = '', dependsOn = [] } }) => ({
      metadata,
      spec: { service, dependsOn },
    }));
    return new Map(policies.map(dependenciesIn));
  }, [value]);
  const rank = (key: string): number => {
    const totals = services.get(key);
    return totals ? rankOf(totals) : -1;
  };
  const columns = columnsOf(edges, own).map((keys) => keys.sort((a, b) => rank(a) - rank(b)));
  if (columns.length === 1) return null;

  const rows = Math.min(MOST_IN_A_COLUMN, Math.max(...columns.map(({ length }) => length)));
  const places = new Map(
    columns.flatMap((keys, column) =>
      keys
        .slice(0, rows)
        .map((key, row, { length }) => [key, { x: column * STEP.x, y: (row + (rows - length) / 2) * STEP.y }] as const),
    ),
  );
  const leftOut = columns.flat().length - places.size;
  const size = { width: (columns.length - 1) * STEP.x + BOX.width, height: (rows - 1) * STEP.y + BOX.height };
  return (
    <Card
      title="Dependencies"
      note={`each needs those to its right${leftOut > 0 ? `; ${figure(leftOut)} of the healthiest are left out` : ''}`}
    >
      <div class="graph">
        <svg {...size} aria-hidden="true">
          {[...places].flatMap(([key, from]) =>
            (edges.get(key) ?? []).map((other) => {
              const to = places.get(other);
              if (!to || to.x <= from.x) return null;
              const [x1, y1, y2] = [from.x + BOX.width, from.y + BOX.height / 2, to.y + BOX.height / 2];
              return (
                <path key={`${key} ${other}`} d={`M${x1} ${y1}C${x1 + 20} ${y1} ${to.x - 20} ${y2} ${to.x} ${y2}`} />
              );
            }),
          )}
        </svg>
        {[...places].map(([key, { x, y }]) => {
          const [[namespace = '', name = ''], totals] = [key.split('/'), services.get(key)];
          return (
            <a
              key={key}
              class={totals ? lookOfService(totals) : 'unsure'}
              style={{ left: `${x}px`, top: `${y}px`, width: `${BOX.width}px`, height: `${BOX.height}px` }}
              href={linkToService({ namespace, service: name })}
              aria-current={key === own}
              title={key}
            >
              <strong>{own.startsWith(`${namespace}/`) ? name : key}</strong>
              {totals ? <ServiceStatus service={totals} /> : <Status look="unsure">none in sight</Status>}
            </a>
          );
        })}
      </div>
    </Card>
  );
}
