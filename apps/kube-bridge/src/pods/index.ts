import { kinds } from '@muster/contracts';
import { isDnsLabel, isSame, MusterError } from '@muster/contracts/core';
import type { Term } from '@muster/platform/election';
import { keyOf, type ObjectChange } from '@muster/platform/kube';
import { setting, type Format } from '@muster/platform/runtime';
import type { Adapter, Bridge } from '../adapter.ts';
import { ENDPOINT_SLICES, SERVICES, type EndpointSlice } from '../core-types.ts';
import type { Wanted } from '../imports.ts';
import { toWatch } from '../rights.ts';
import { reconcileChecks } from './checks.ts';
import type { NamespaceLists } from './opt-in.ts';
import { isReadyConsulAgent, NODE_PLACES, PODS, type Pod } from './types.ts';
import { podEndpointsOf, PodView } from './view.ts';

const namespaceList: Format<readonly string[]> = {
  placeholder: 'namespaces',
  isList: true,
  parse(given) {
    const names = given.split(',').map((name) => name.trim());
    const wrong = names.find((name) => name !== '' && name !== '*' && !isDnsLabel(name));
    if (wrong === undefined) return names;
    throw new MusterError('usage', `${JSON.stringify(wrong)} is not a namespace; list names with commas, or write *`);
  },
};

/** Pods that opt in become workloads, with their readiness as a check. */
export const pods: Adapter<Partial<NamespaceLists>> = {
  name: 'pods',
  rights: { observe: toWatch(PODS, SERVICES, ENDPOINT_SLICES, NODE_PLACES), manage: [] },
  settings: {
    allowNamespaces: setting(namespaceList, 'the only namespaces whose pods are registered'),
    denyNamespaces: setting(namespaceList, 'namespaces whose pods are never registered'),
  },
  open(bridge, { allowNamespaces = ['*'], denyNamespaces = [] }) {
    const view = new PodView(bridge, { allowNamespaces, denyNamespaces });
    return (term) => follow(term, bridge, view);
  },
};

function want(view: PodView, pod: Pod): Wanted {
  const registered = view.lookalikesOf(pod).map(({ spec }) => spec.service);
  const instances = view.instancesOf(pod).filter(({ workload }) => !registered.includes(workload.spec.service));
  return {
    manifests: instances.map(({ workload }) => ({ kind: kinds.Workload, resource: workload })),
    warnings: instances.flatMap(({ warnings }) => warnings),
  };
}

/** The keys of the pods for which a slice now says something else. */
function podsAffectedBy({ previous, current }: ObjectChange<EndpointSlice>): string[] {
  const [before, after] = [podEndpointsOf(previous), podEndpointsOf(current)];
  const isAlike =
    isSame(previous?.ports, current?.ports) && isSame(previous?.metadata.labels, current?.metadata.labels);
  const missingFrom = (these: typeof before, those: typeof before): string[] => {
    const known = new Map(isAlike ? those : []);
    return these.filter(([key, endpoint]) => !isSame(known.get(key), endpoint)).map(([key]) => key);
  };
  return [...missingFrom(before, after), ...missingFrom(after, before)];
}

function follow(term: Term, bridge: Bridge, view: PodView): void {
  const { scope } = term;
  const imports = view.imports.run(term, {
    needs: view.needs,
    skips: (key) => view.skips(key),
    want: (pod) => want(view, pod),
  });
  const checks = reconcileChecks(term, bridge, view);
  const reviewChecks = (pod: Pod | undefined): void => {
    const workloads = pod ? [...view.imports.of(kinds.Workload, keyOf(pod.metadata)), ...view.lookalikesOf(pod)] : [];
    checks.addAll(workloads.map((workload) => kinds.Workload.keyOf(workload)));
  };
  const review = (podKeys: Iterable<string>): void => {
    for (const key of podKeys) {
      imports.add(key);
      reviewChecks(view.pods.get(key));
    }
  };

  view.pods.changes.on(scope, ({ previous, current }) => {
    for (const pod of [previous, current]) {
      reviewChecks(pod);
      if (pod && isReadyConsulAgent(pod)) imports.addAll(view.podsByNode.keys(pod.spec.nodeName ?? ''));
    }
  });
  view.slices.changes.on(scope, (change) => review(podsAffectedBy(change)));
  view.services.changes.on(scope, ({ key }) => review(view.podsOfService(key)));
  view.nodes.changes.on(scope, ({ key }) => imports.addAll(view.podsByNode.keys(key)));
  view.workloads.changes.on(scope, ({ previous, current }) => {
    const alike = [previous, current].flatMap((workload) => (workload ? view.podsLike(workload) : []));
    imports.addAll(alike.map(({ metadata }) => keyOf(metadata)));
  });
}
