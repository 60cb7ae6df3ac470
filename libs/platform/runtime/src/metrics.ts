import * as prometheus from 'prom-client';
import type { Scope } from './scope.ts';

type Labels<Name extends string = string> = Readonly<Record<Name, string>>;

export interface Counter<Label extends string = never> {
  inc(labels?: Labels<Label>, amount?: number): void;
}

interface Reading {
  readonly labels: Labels;
  read(): number;
}

/** The metrics of one process. Each name starts with `muster_`, and each series says which component it is from. */
export class Registry {
  readonly #registry = new prometheus.Registry();
  readonly #counters = new Map<string, prometheus.Counter>();
  readonly #gauges = new Map<string, Set<Reading>>();
  readonly contentType: string = this.#registry.contentType;

  /** Adds the process's CPU, memory and event loop. Their collectors cannot be stopped. */
  collectProcessMetrics(): void {
    prometheus.collectDefaultMetrics({ register: this.#registry, eventLoopMonitoringPrecision: 100 });
  }

  render(): Promise<string> {
    return this.#registry.metrics();
  }

  counter(name: string, help: string, labelNames: readonly string[]): prometheus.Counter {
    const counter =
      this.#counters.get(name) ??
      new prometheus.Counter({ name: `muster_${name}`, help, labelNames, registers: [this.#registry] });
    this.#counters.set(name, counter);
    return counter;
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
        for (const reading of readings) gauge.set(reading.labels, reading.read());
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
    const counter = this.registry.counter(name, help, ['component', ...labelNames]);
    if (labelNames.length === 0) counter.inc({ component }, 0);
    return { inc: (labels, amount) => counter.inc({ component, ...labels }, amount) };
  }

  /** `read` is called on each scrape, for as long as the scope lasts. */
  gauge(scope: Scope, name: string, help: string, read: () => number, labels: Labels = {}): void {
    const reading = { labels: { component: this.component, ...labels }, read };
    const readings = this.registry.gauge(name, help, Object.keys(reading.labels));
    readings.add(reading);
    scope.defer(() => readings.delete(reading));
  }
}
