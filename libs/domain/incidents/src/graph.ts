import type { ServicePolicy } from '@muster/contracts';
import { compareText } from '@muster/contracts/core';
import type { Finding } from '@muster/domain/model';
import { amountOf } from '@muster/domain/remediation/terms';
import { serviceKey } from './causes.ts';

const MOST_NAMED = 10;

type Declaration = Readonly<{
  metadata: Pick<ServicePolicy['metadata'], 'namespace' | 'name'>;
  spec: Pick<ServicePolicy['spec'], 'service' | 'dependsOn'>;
}>;

export const serviceOf = ({ metadata, spec }: Declaration): string => spec.service || metadata.name;

const keyOf = (policy: Declaration): string => serviceKey(policy.metadata.namespace, serviceOf(policy));

const namedBy = ({ metadata, spec }: Declaration): string[] =>
  spec.dependsOn.map((reference) => {
    const [service = '', namespace = metadata.namespace] = reference.split('/').reverse();
    return serviceKey(namespace, service);
  });

/** The key of a policy's service, and those of the services that it names. */
export const dependenciesIn = (policy: Declaration): [string, string[]] => [keyOf(policy), namedBy(policy)];

/** Tarjan's strongly connected components, each after those that it leads to. A long chain would overflow a recursion. */
function componentsOf(edges: ReadonlyMap<string, readonly string[]>): string[][] {
  const components: string[][] = [];
  const open: string[] = [];
  /** Where each node is in `open`, or Infinity once it has its component. */
  const places = new Map<string, number>();
  const enter = (node: string): { place: number; lowest: number; rest: string[] } => {
    const place = open.push(node) - 1;
    places.set(node, place);
    return { place, lowest: place, rest: [...(edges.get(node) ?? [])] };
  };
  for (const start of edges.keys()) {
    const path = places.has(start) ? [] : [enter(start)];
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const next = step.rest.pop();
      const known = next === undefined ? undefined : places.get(next);
      if (known !== undefined) step.lowest = Math.min(step.lowest, known);
      else if (next !== undefined) path.push(enter(next));
      else {
        path.pop();
        const parent = path.at(-1);
        if (parent) parent.lowest = Math.min(parent.lowest, step.lowest);
        if (step.lowest < step.place) continue;
        const component = open.splice(step.place);
        for (const node of component) places.set(node, Infinity);
        components.push(component);
      }
    }
  }
  return components;
}

/** What the ServicePolicies say, by `serviceKey`. Dependencies within a cycle are left out, so that they hide nothing. */
export class DependencyGraph {
  readonly policies = new Map<string, ServicePolicy>();
  /** Each service that a policy names, with its direct dependencies, and after them. */
  readonly services = new Map<string, readonly string[]>();
  readonly #components = new Map<string, readonly string[]>();

  /** Of two policies for one service, the one whose name comes first counts. */
  constructor(policies: Iterable<ServicePolicy>) {
    for (const policy of [...policies].sort((a, b) => compareText(b.metadata.name, a.metadata.name)))
      this.policies.set(keyOf(policy), policy);
    const edges = new Map([...this.policies.values()].map(dependenciesIn));
    for (const component of componentsOf(edges)) {
      for (const key of component) this.#components.set(key, component);
      for (const key of component)
        this.services.set(key, edges.get(key)?.filter((other) => this.#components.get(other) !== component) ?? []);
    }
  }

  /** How many of a service's instances must be routable. One that has neither instances nor a policy needs none. */
  needed(key: string, instances: number): number {
    const policy = this.policies.get(key);
    if (!policy) return Math.min(1, instances);
    return amountOf(policy.spec.minHealthy || '1', Math.max(1, instances), Math.ceil);
  }

  /** From 0 to 1. */
  objectiveOf(key: string): number | undefined {
    const objective = this.policies.get(key)?.spec.objective;
    return objective ? Number(`${objective.slice(0, -1)}e-2`) : undefined;
  }

  /** Those of its dependencies that depend on it in turn. */
  inCycleWith(policy: ServicePolicy): string[] {
    const component = this.#components.get(keyOf(policy));
    return namedBy(policy).filter((other) => this.#components.get(other) === component);
  }
}

const listed = (names: readonly string[]): string =>
  names.slice(0, MOST_NAMED).join(', ') + (names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '');

/** What is wrong with a policy. */
export function findingsOn(policy: ServicePolicy, graph: DependencyGraph, exists: (key: string) => boolean): Finding[] {
  const finding = (type: string, isSo: boolean, message: string): Finding =>
    isSo ? { type, status: 'True', reason: type, message } : { type, status: 'False' };
  const inForce = graph.policies.get(keyOf(policy))?.metadata.name ?? '';
  const cycle = graph.inCycleWith(policy);
  const unknown = namedBy(policy).filter((key) => !exists(key) && !graph.policies.has(key));
  return [
    finding(
      'Overridden',
      inForce !== policy.metadata.name,
      `the policy ${inForce} is for this service too; delete one`,
    ),
    finding(
      'Cycle',
      cycle.length > 0,
      `it is in a cycle with ${listed(cycle)}, so that dependency is ignored; break the cycle`,
    ),
    finding('UnknownDependency', unknown.length > 0, `there is no service ${listed(unknown)}; correct dependsOn`),
  ];
}
