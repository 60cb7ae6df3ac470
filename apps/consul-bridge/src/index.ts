import { exportProblems } from '@muster/contracts';
import { isDnsLabel, MusterError } from '@muster/contracts/core';
import { lead, type Peer, type Term } from '@muster/platform/election';
import { Bus, busSettings } from '@muster/platform/nats';
import { defineService } from '@muster/platform/runtime';
import { Store } from '@muster/platform/store';
import { AgentPods } from './agent-mode/agent-pods.ts';
import { AgentAddresses } from './agents/addresses.ts';
import { Catalog } from './catalog/catalog.ts';
import { readAccess } from './consul/access.ts';
import { ConsulClient } from './consul/client.ts';
import { Exports, openView } from './exports.ts';
import { keepLegacyChecks } from './legacy/legacy-checks.ts';
import { Problems } from './problems.ts';
import { ServiceNames } from './service-names.ts';
import { bridgeSettings } from './settings.ts';

export const consulBridge = defineService({
  name: 'consul-bridge',
  endpointPort: 7406,
  settings: { ...bridgeSettings, ...busSettings },
  start(context, { cluster = '', ...others }, env) {
    if (!isDnsLabel(cluster)) {
      const form = 'up to 63 lower-case letters, digits and inner hyphens';
      throw new MusterError('usage', `--cluster must name this bridge, with ${form}`);
    }
    const settings = { ...others, cluster };
    const access = readAccess(env);
    const store = new Store(Bus.forService(context, settings));
    const view = openView(store, settings.mesh);
    const problemTable = store.table(exportProblems);

    const agentAddresses = view.workloads.attach(new AgentAddresses(settings.agentNetworks, access));

    let catalog: Catalog | undefined;
    context.readyWhen('consul', () => catalog?.whyNotReady);
    const begin = (term: Term): void => {
      const title = `${context.name}.${cluster}`;
      const clashes = [...problemTable.values()].flatMap(({ bridge, clash }) =>
        bridge === title && clash ? [clash] : [],
      );
      const names = new ServiceNames(term.scope, settings, clashes);
      const exports = new Exports(term, view, settings, names);
      const problems = new Problems(term, problemTable, exports, title);
      const servers = new ConsulClient(term, access, settings.callTimeout);
      const bridge = { term, settings, access, servers, exports, names, agentAddresses, problems };
      catalog = new Catalog(bridge);
      new AgentPods(bridge);
      keepLegacyChecks(bridge);
    };
    const peer: Peer = {
      noun: 'the datacenter and mesh',
      replaces: settings.replaces,
      async identify() {
        const client = new ConsulClient(
          { ...context, isLeading: () => true },
          access,
          settings.callTimeout,
          context.scope.child(),
        );
        // The nearest comes first, which is Consul's own. Unlike the agent's settings, this list needs no right.
        const [datacenter] = await client.get<string[]>('catalog/datacenters').finally(() => client.scope.end());
        return `${datacenter}:${settings.mesh}`;
      },
      trouble: () => catalog?.whyNotReady,
    };
    lead(store, begin, { electionKey: cluster, peer });
    return undefined;
  },
});
