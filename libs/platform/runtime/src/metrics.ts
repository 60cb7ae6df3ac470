import * as prometheus from 'prom-client';
import type { Scope } from './scope.ts';

type Labels<Name extends string = string> = Readonly<Record<Name, string>>;

export interface Counter<Label extends string = never> {
  inc(labels?: Labels<Label>, amount?: number): void;
}

export type Sample = readonly [labels: Labels, value: number];

type Reading = () => readonly Sample[];

interface Count {
  readonly labels: Labels;
  value: number;
}

/** The metrics of one process. Each name starts with `muster_`, and each series says which component it is from. */
export class Registry {
  readonly #registry = new prometheus.Registry();
  readonly #counters = new Map<string, Map<string, Count>>();
  readonly #gauges = new Map<string, Set<Reading>>();
  readonly contentType: string = this.#registry.contentType;

  /** Adds the process's CPU, memory and event loop. Their collectors cannot be stopped. */
  collectProcessMetrics(): void {
    prometheus.collectDefaultMetrics({ register: this.#registry, eventLoopMonitoringPrecision: 100 });
  }

  render(): Promise<string> {
    return this.#registry.metrics();
  }

  /** The counter's series, for the caller to add to. prom-client would check and sort the labels at each step. */
  counter(name: string, help: string, labelNames: readonly string[]): Map<string, Count> {
    const known = this.#counters.get(name);
    if (known) return known;
    const counts = new Map<string, Count>();
    this.#counters.set(name, counts);
    const counter = new prometheus.Counter({
      name: `muster_${name}`,
      help,
      labelNames,
      registers: [this.#registry],
      collect: () => {
        counter.reset();
        for (const { labels, value } of counts.values()) counter.inc(labels, value);
      },
    });
    return counts;
  }

  /** The gauge's readings, for the caller to add to. */
  gauge(name: string, help: string, labelNames: readonly string[]): Set<Reading> {
    const known = this.#gauges.get(name);
    if (known) return known;
    const readings = new Set<Reading>();
    this.#gauges.set(name, readings);
    const gauge = new prometheus.Gauge({
      name: `muster_${name}`,
      help,
      labelNames,
      registers: [this.#registry],
      collect: () => {
        gauge.reset();
        for (const read of readings) for (const [labels, value] of read()) gauge.set(labels, value);
      },
    });
    return readings;
  }
}

/** One component's share of the registry. */
export class Metrics {
  constructor(
    private readonly registry: Registry,
    private readonly component: string,
  ) {}

  counter<Label extends string = never>(name: string, help: string, labelNames: readonly Label[] = []): Counter<Label> {
    const { component } = this;
    const counts = this.registry.counter(name, help, ['component', ...labelNames]);
    const inc = (labels?: Labels<Label>, amount = 1): void => {
      let series = component;
      for (const label of labelNames) series += `\n${labels?.[label] ?? ''}`;
      const count = counts.get(series);
      if (count) count.value += amount;
      else counts.set(series, { labels: { component, ...labels }, value: amount });
    };
    if (labelNames.length === 0) inc(undefined, 0);
    return { inc };
  }

  /** `read` is called on each scrape, for as long as the scope lasts. */
  gauge(scope: Scope, name: string, help: string, read: () => number, labels: Labels = {}): void {
    this.gauges(scope, name, help, Object.keys(labels), () => [[labels, read()]]);
  }

  /** For series that come and go. */
  gauges(scope: Scope, name: string, help: string, labelNames: readonly string[], read: Reading): void {
    const reading: Reading = () => read().map(([labels, value]) => [{ component: this.component, ...labels }, value]);
    const readings = this.registry.gauge(name, help, ['component', ...labelNames]);
    readings.add(reading);
    scope.defer(() => readings.delete(reading));
  }
}
